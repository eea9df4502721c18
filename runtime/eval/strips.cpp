#include "runtime/eval/strips.hpp"

#include "runtime/support/threads.hpp"

namespace onepass::detail::inline runtime {

int strip_workers(const Strips& strips) {
  const int threads = threads_for(infinity);
  return strips.count() >= threads ? threads : 1;
}

void run_in_strips(std::span<const Launch> launches, std::span<const Program::Step> steps,
                   std::span<const std::vector<std::uint64_t>> arguments, int workers) {
  const Strips& strips = launches[0].strips;
  parallel_for(strips.count(), workers, [&](std::int64_t begin, std::int64_t end, int worker) {
    assuming_threads(workers > 1 ? 1 : 0, [&] {
      std::vector<std::uint64_t> moved;
      for (std::int64_t strip = begin; strip < end; ++strip) {
        const std::int64_t line = std::min(strip * strips.lines, strips.all_lines - strips.lines);
        for (std::size_t i = 0; i < launches.size(); ++i) {
          moved = arguments[i];
          for (const Binding& binding : launches[i].bindings)
            moved[binding.slot] += line * binding.line_bytes + worker * binding.worker_bytes;
          steps[i].kernel->run(launches[i], {moved, {}}, false);
        }
      }
    });
  });
}

}  // namespace onepass::detail::inline runtime
