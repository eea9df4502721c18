#include "runtime/eval/strips.hpp"

#include "runtime/support/threads.hpp"

namespace onepass::detail::inline runtime {

int strip_workers(const Strips& strips) {
  const int threads = threads_for(infinity);
  return strips.count() >= threads ? threads : 1;
}

void run_in_strips(std::span<const Launch> launches, std::span<const Program::Step> steps,
                   const StripArguments& arguments, int workers) {
  const Strips& strips = launches[0].strips;
  const auto run_strip = [&](std::int64_t strip, int worker) {
    const std::int64_t line = std::min(strip * strips.lines, strips.all_lines - strips.lines);
    StripArguments moved = arguments;
    std::span<std::uint64_t> rest = moved;
    for (std::size_t i = 0; i < launches.size(); ++i) {
      for (const Binding& binding : launches[i].bindings)
        rest[binding.slot] += line * binding.line_bytes + worker * binding.worker_bytes;
      steps[i].kernel->run(launches[i], {rest.first(launches[i].arguments.size()), {}}, false);
      rest = rest.subspan(launches[i].arguments.size());
    }
  };
  const auto run_range = [&](std::int64_t begin, std::int64_t end, int worker) {
    const auto run_all = [&] {
      for (std::int64_t strip = begin; strip < end; ++strip) run_strip(strip, worker);
    };
    assuming_threads(workers > 1 ? 1 : 0, std::cref(run_all));
  };
  parallel_for(strips.count(), workers, std::cref(run_range));
}

}  // namespace onepass::detail::inline runtime
