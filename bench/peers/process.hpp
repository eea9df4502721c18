// A child process, with pipes to its standard input and output.
#pragma once

#include <sys/types.h>

#include <cstddef>
#include <span>
#include <string>
#include <vector>

namespace onepass::bench {

/// Reading and writing throw once the child has ended.
class Process {
 public:
  explicit Process(std::vector<std::string> command);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  /// Closes the pipes, and waits for the child to end.
  ~Process();

  void write(std::span<const std::byte> bytes);
  void write_line(const std::string& line);
  void read(std::span<std::byte> bytes);
  std::string read_line();

  /// Returns once all its threads stand still.
  void pause() const;
  void resume() const;

 private:
  std::string program_;
  pid_t id_ = 0;
  int to_child_ = -1;
  int from_child_ = -1;
};

}  // namespace onepass::bench
