// The only entry point into LLVM. The calls are guarded, since LLVM has locks of its own and does
// not survive running out of memory.
#include "runtime/cpu/code.hpp"

#include <sys/mman.h>

#include <array>
#include <atomic>

#include "runtime/device/cache.hpp"
#include "runtime/device/disk_cache.hpp"
#include "runtime/support/fork.hpp"
#include "runtime/support/threads.hpp"

namespace onepass::detail::inline runtime {
namespace {

/// Throws unless there is enough memory to compile the bodies, beside those that other threads are
/// compiling. The trial mapping detects limits on the address space and on committed memory, and
/// touches no page.
class RoomToCompile {
 public:
  explicit RoomToCompile(std::span<const Function> bodies) {
    constexpr std::size_t bytes_per_instruction = 8 << 10;
    for (const Function& body : bodies) bytes_ += body.size() * bytes_per_instruction;
    const std::size_t all = claimed += bytes_;
    void* room = mmap(nullptr, all, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room == MAP_FAILED) {
      claimed -= bytes_;
      raise<MemoryError>("cpu: compiling a kernel may take {} bytes; free some arrays", bytes_);
    }
    munmap(room, all);
  }
  RoomToCompile(const RoomToCompile&) = delete;
  RoomToCompile& operator=(const RoomToCompile&) = delete;
  ~RoomToCompile() { claimed -= bytes_; }

 private:
  static inline std::atomic<std::size_t> claimed = 0;
  std::size_t bytes_ = 16 << 20;
};

Hash key_for(std::span<const Function> bodies, LaneMapping mapping) {
  const NoFork no_fork;
  Hash key;
  key.add(describe_compiler(host_machine()));
  key.add(std::array{mapping.has_short_rows ? 1U : 0U, mapping.subgroup, mapping.fixed_width});
  for (const Function& body : bodies) key.add(body.code);
  return key;
}

/// Gives the object file of each body, after its length. Bodies are compiled side by side, and
/// those that a recent kernel had are not compiled again.
std::string compile_each(std::span<const Function> bodies, LaneMapping mapping) {
  constexpr std::size_t objects_kept = 64;
  static Cache<std::string> recent(objects_kept);
  std::vector<std::shared_ptr<const std::string>> objects(bodies.size());
  for_each_in_parallel(bodies.size(), [&](std::size_t i) {
    const std::span<const Function> body = bodies.subspan(i, 1);
    objects[i] = recent.get(key_for(body, mapping),
                            [&] { return generate_for_cpu(body, CpuOutput::object, mapping); });
  });
  std::string all;
  for (const std::shared_ptr<const std::string>& object : objects) {
    const std::size_t length = object->size();
    all.append(reinterpret_cast<const char*>(&length), sizeof length).append(*object);
  }
  return all;
}

}  // namespace

std::string generate_for_cpu(std::span<const Function> bodies, CpuOutput output,
                             LaneMapping mapping) {
  const NoFork no_fork;
  const RoomToCompile room(bodies);
  return compile_for_cpu(bodies, host_machine(), output, mapping);
}

CpuCode::CpuCode(std::span<const Function> bodies, LaneMapping mapping) {
  {
    const NoFork no_fork;
    const RoomToCompile to_start_and_load({});
  }
  load_or_compile(
      "cpu", key_for(bodies, mapping), [&] { return compile_each(bodies, mapping); },
      [&](const std::string& objects) { load(objects, bodies.size()); });
}

void CpuCode::load(std::string_view objects, std::size_t count) {
  const auto take = [&](std::size_t bytes) {
    if (bytes > objects.size()) throw DeviceError("cpu: the generated code is cut off");
    return std::exchange(objects, objects.substr(bytes)).substr(0, bytes);
  };
  const NoFork no_fork;
  std::vector<std::unique_ptr<LoadedCode>> loaded;
  while (loaded.size() < count) {
    std::size_t length = 0;
    take(sizeof length).copy(reinterpret_cast<char*>(&length), sizeof length);
    loaded.push_back(std::make_unique<LoadedCode>(take(length)));
  }
  loaded_ = std::move(loaded);
}

CpuCode::~CpuCode() {
  const NoFork no_fork;
  loaded_.clear();
}

}  // namespace onepass::detail::inline runtime
