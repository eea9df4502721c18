// The only entry point into LLVM. The calls are guarded, since LLVM has locks of its own and does
// not survive running out of memory.
#include "runtime/cpu/code.hpp"

#include <sys/mman.h>

#include <array>

#include "runtime/device/disk_cache.hpp"
#include "runtime/support/fork.hpp"

namespace onepass::detail::inline runtime {
namespace {

/// Throws unless there is enough memory to compile the bodies. The trial mapping detects limits on
/// the address space and on committed memory, and touches no page.
void require_memory(std::span<const Function> bodies) {
  constexpr std::size_t bytes_per_instruction = 8 << 10;
  std::size_t bytes = 16 << 20;
  for (const Function& body : bodies) bytes += body.size() * bytes_per_instruction;
  void* room = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (room == MAP_FAILED)
    raise<MemoryError>("cpu: compiling a kernel may take {} bytes; free some arrays", bytes);
  munmap(room, bytes);
}

Hash key_for(std::span<const Function> bodies, LaneMapping mapping) {
  const NoFork no_fork;
  Hash key;
  key.add(describe_compiler(host_machine()));
  key.add(std::array{mapping.has_short_rows ? 1U : 0U, mapping.subgroup, mapping.fixed_width});
  for (const Function& body : bodies) key.add(body.code);
  return key;
}

}  // namespace

std::string generate_for_cpu(std::span<const Function> bodies, CpuOutput output,
                             LaneMapping mapping) {
  require_memory(bodies);
  const NoFork no_fork;
  return compile_for_cpu(bodies, host_machine(), output, mapping);
}

CpuCode::CpuCode(std::span<const Function> bodies, LaneMapping mapping) {
  require_memory({});
  load_or_compile(
      "cpu", key_for(bodies, mapping),
      [&] { return generate_for_cpu(bodies, CpuOutput::object, mapping); },
      [&](const std::string& object) {
        const NoFork no_fork;
        loaded_ = std::make_unique<LoadedCode>(object, bodies.size());
      });
}

CpuCode::~CpuCode() {
  const NoFork no_fork;
  loaded_.reset();
}

}  // namespace onepass::detail::inline runtime
