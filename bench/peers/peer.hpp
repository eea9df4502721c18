// A peer is a program that takes requests on its standard input; serve.cpp and serve.py are its
// side. It first prints a line with its version and the tasks that it offers. Then:
//
//   request             what it does                                    answer
//   start               compiles and runs two unrelated kernels         ok
//   prepare TASK COUNT  reads inputs, each "TYPE EXTENTS" and bytes     ok
//   check               makes one call                                  SECONDS SIZE, and the
//   results time CALLS          makes that many calls                           SECONDS release
//   frees the task's memory                         ok
#pragma once

#include <set>
#include <string>
#include <vector>

#include "bench/peers/process.hpp"
#include "bench/peers/task.hpp"

namespace onepass::bench {

/// Between requests its process is paused, so that spinning threads take nothing from the others.
class Peer {
 public:
  Peer(std::string name, const std::vector<std::string>& command);

  [[nodiscard]] const std::string& version() const { return version_; }
  [[nodiscard]] bool offers(const std::string& task) const { return tasks_.contains(task); }

  void start_compiler();
  void prepare(const Task& task);
  /// Gives the seconds for one call, and throws unless its results are right.
  double check(const Task& task);
  double time(int calls);
  void release() noexcept;

 private:
  std::string ask(const std::string& request);

  std::string name_;
  Process process_;
  std::string version_;
  std::set<std::string> tasks_;
};

}  // namespace onepass::bench
