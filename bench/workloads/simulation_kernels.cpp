// The three simulations of the examples against their OpenMP loops, and what structs and subnormal
// numbers cost.
#include <onepass/onepass.hpp>

#include "bench/harness/inputs.hpp"
#include "bench/harness/ratios.hpp"
#include "examples/simulations/filters.hpp"
#include "examples/simulations/particles.hpp"
#include "examples/simulations/tracer.hpp"

namespace onepass::bench {
namespace {

/// Runs each once, checks, and then races them.
void against_openmp(benchmark::State& state, const std::string& name, double goal,
                    const std::function<void()>& ours, const std::function<void()>& loops,
                    const std::function<bool()>& agree) {
  ours();
  loops();
  require_correct(name, agree());
  const std::vector<Timings> timings = race(state, {warm("onepass", ours), warm("OpenMP", loops)});
  report_times(name, timings[1], timings[0], at_least(goal));
}

void path_tracer(benchmark::State& state) {
  constexpr int width = 640, height = 360, samples = 8;
  const std::vector<tracer::Sphere> scene = tracer::example_scene();
  const tracer::Render render = tracer::make_kernel(scene);
  std::vector<tracer::Vec3> image(width * height), expected(width * height);
  against_openmp(
      state, "path tracer", 2,
      [&] { render.over(width, height)(Span(image.data(), {height, width}), samples); },
      [&] { tracer::render_with_loops(scene, expected, width, height, samples); },
      [&] { return mean(abs(borrow(image) - borrow(expected))).item() < 2e-3; });
}

void cell_lists(benchmark::State& state) {
  constexpr int side = 48, steps = 10;
  const particles::Cell box = particles::box_for(side);
  // The race starts once the column has lost the order that it was built in.
  std::vector<particles::Particle> start = particles::column(side);
  particles::advance_with_loops(start, box, 100);
  std::vector<particles::Particle> ours = start, expected;
  against_openmp(
      state, "particles", 1,
      [&] { particles::advanced_by_kernels(borrow(start), box, steps).copy_to(Span(ours)); },
      [&] { particles::advance_with_loops(expected = start, box, steps); },
      [&] { return particles::moves_alike(ours, expected); });
}

void filter_bank(benchmark::State& state) {
  constexpr int bands = 128, samples = 240'000;
  const Array<float> sound = filters::sound(samples), pitches = filters::pitches(bands);
  const std::vector<float> plain_sound = sound.to_vector(), plain_pitches = pitches.to_vector();
  Array<float> ours;
  std::vector<float> expected(bands * samples);
  against_openmp(
      state, "filter bank", 2, [&] { ours = filters::loudness_by_rows(sound, pitches); },
      [&] { filters::loudness_with_loops(plain_sound, plain_pitches, expected); },
      [&] { return max(abs(ours.flatten() - borrow(expected))).item() < filters::tolerance; });
}

/// Each row starts with a click, and soon decays to subnormal numbers, which it never leaves.
void decaying_filter(benchmark::State& state) {
  const auto decay = [](View<const float> x, View<float> y) {
    Expr<float> level = 0;
    for_(0, x.size(), [&](auto i) { y[i] = level = 0.9F * level + x[i]; });
  };
  const auto strict = guvectorize("(n)->(n)", decay);
  const auto flushing = guvectorize("(n)->(n)", decay, {.flush_denormals = true});
  const Array<float> clicks =
      broadcast_to(arange(20'000) == 0, {64, 20'000}).astype<float>().copy();
  const Array<float> steady = ones<float>(clicks.shape()).copy();
  require_correct("decay", flushing(clicks).item(-1) == 0 && strict(clicks).item(-1) > 0);
  const std::vector<Timings> timings =
      race(state, {warm("flushed", [&] { eval(flushing(clicks)); }),
                   warm("strict", [&] { eval(strict(clicks)); }),
                   warm("no decay", [&] { eval(strict(steady)); })});
  report_times("decaying filter", timings[0], timings[2], at_most(1.1));
  report_times("decaying filter", timings[1], timings[2], std::nullopt);
}

using Vec3 = Vec<float, 3>;

struct Body {
  Vec3 position, velocity;
  int bounces;
};
ONEPASS_STRUCT(Body, position, velocity, bounces);

void bounce(Expr<Body>& body) {
  body.velocity = 0.999F * body.velocity + Vec3{0.001F, -0.01F, 0.001F};
  body.position += 0.01F * body.velocity;
  if_(body.position.y < 0, [&] {
    body.velocity.y = abs(body.velocity.y);
    ++body.bounces;
  });
}

void structs(benchmark::State& state) {
  const std::int64_t count = state.range(0);
  const auto over_structs = jit([](View<Body> bodies) {
    Expr<Body> body = bodies[grid<1>()];
    bounce(body);
    bodies[grid<1>()] = body;
  });
  const auto over_arrays = jit([](View<float> x, View<float> y, View<float> z, View<float> u,
                                  View<float> v, View<float> w, View<int> bounces) {
    const auto i = grid<1>();
    Expr<Body> body{{x[i], y[i], z[i]}, {u[i], v[i], w[i]}, bounces[i]};
    bounce(body);
    x[i] = body.position.x, y[i] = body.position.y, z[i] = body.position.z;
    u[i] = body.velocity.x, v[i] = body.velocity.y, w[i] = body.velocity.z;
    bounces[i] = body.bounces;
  });
  std::vector<Body> bodies(count);
  std::vector<float> x(count), y(count), z(count), u(count), v(count), w(count);
  std::vector<int> bounces(count);
  const auto with_structs = [&] { over_structs.over(count)(bodies); };
  const auto with_arrays = [&] { over_arrays.over(count)(x, y, z, u, v, w, bounces); };
  with_structs();
  with_arrays();
  require_correct("structs", bodies.back().velocity == Vec3{u.back(), v.back(), w.back()} &&
                                 bodies.back().bounces == 1);
  const std::vector<Timings> timings =
      race(state, {warm("structs", with_structs), warm("arrays", with_arrays)});
  report_times(fmt::format("{} bodies", count), timings[0], timings[1], at_most(1.1));
}

BENCHMARK(path_tracer)->Name("simulation/path_tracer")->Apply(rounds<7>);
BENCHMARK(cell_lists)->Name("simulation/particles")->Apply(rounds<7>);
BENCHMARK(filter_bank)->Name("simulation/filter_bank")->Apply(rounds<7>);
BENCHMARK(decaying_filter)->Name("simulation/decaying_filter")->Apply(rounds<7>);
BENCHMARK(structs)
    ->Name("simulation/structs")
    ->Arg(20'000)
    ->Arg(500'000)
    ->Arg(10'000'000)
    ->Apply(rounds<7>);

}  // namespace
}  // namespace onepass::bench
