#include "runtime/cpu/code.hpp"

#include <array>

#include "runtime/disk_cache.hpp"

namespace onepass::detail {

LoadedCode code_for(std::span<const Function> bodies, Lineup lineup) {
  const Machine& machine = host_machine();
  Hash key;
  key.add(describe_compiler(machine));
  key.add(std::array{lineup.has_short_rows ? 1U : 0U, lineup.team});
  for (const Function& body : bodies) key.add(body.code);

  LoadedCode code;
  load_or_compile(
      "cpu", key, [&] { return compile_for_cpu(bodies, machine, CpuOutput::object, lineup); },
      [&](const std::string& object) { code = LoadedCode(object, bodies.size()); });
  return code;
}

}  // namespace onepass::detail
