#include "support/test.hpp"

namespace library {

struct Pair {
  double low;
  std::int16_t high;
};

}  // namespace library

ONEPASS_STRUCT(library::Pair, low, high);

namespace onepass::test {
namespace {

enum class Phase : std::uint8_t { solid, liquid };

struct Mixed {
  bool is_alive = true;
  Phase phase{};
  alignas(8) std::complex<float> amplitude;
  library::Pair pairs[2];
  std::array<Vec<float, 2>, 2> corners;
  const char* unlisted = "kept";
  int count;
};
ONEPASS_STRUCT(Mixed, count, is_alive, phase, amplitude, pairs, corners);

struct alignas(8) Wave {
  std::complex<float> amplitude;
  int count;
};
ONEPASS_STRUCT(Wave, amplitude, count);

struct Ball {
  Vec<float, 3> position, velocity;
  float mass;
};
ONEPASS_STRUCT(Ball, position, velocity, mass);

int occurrences(const std::string& text, std::string_view word) {
  int count = 0;
  for (auto at = text.find(word); at != std::string::npos; at = text.find(word, at + 1)) ++count;
  return count;
}

TEST_CASE("structs nest, keep their padding and unlisted members, and pass by value") {
  const auto step = jit([](View<Mixed> all, Expr<library::Pair> extra) {
    const auto i = grid<1>();
    if_(!all[i].is_alive, [] { return_(); });
    Expr<Mixed> x = all[i];
    x.phase = where(x.phase == Phase::solid, Phase::liquid, x.phase);
    x.amplitude *= std::complex<float>(0, 1);
    x.pairs[1] = {x.pairs[0].low + extra.low, i + extra.high};
    swap(x.corners[0], x.corners[1]);
    ++x.count;
    all[i] = x;
  });
  std::vector<Mixed> all(75);
  for (int i = 0; i < 75; ++i) {
    all[i] = {i % 5 != 0, {}, {1, 2}, {{0.5 * i, 7}, {}}, {{{1, 2}, {3, 4}}}, "kept", i};
  }
  step.over(all.size())(all, library::Pair{0.25, 100});
  for (int i = 0; i < 75; ++i) {
    const Mixed& x = all[i];
    const bool has_run = i % 5 != 0;
    CHECK(x.phase == (has_run ? Phase::liquid : Phase::solid));
    CHECK(x.amplitude == (has_run ? std::complex<float>(-2, 1) : std::complex<float>(1, 2)));
    CHECK(x.pairs[0].high == 7);
    CHECK(x.pairs[1].low == (has_run ? 0.5 * i + 0.25 : 0));
    CHECK(x.pairs[1].high == (has_run ? i + 100 : 0));
    CHECK(x.corners[0].y == (has_run ? 4 : 2));
    CHECK(x.count == i + (has_run ? 1 : 0));
    CHECK(std::string_view(x.unlisted) == "kept");
  }
}

TEST_CASE("only the fields that a kernel uses are loaded, and only changed ones stored") {
  const std::string code = jit([](View<Ball> balls) {
                             Expr<Ball> ball = balls[grid<1>()];
                             if_(ball.mass > 1, [&] { ball.velocity.y -= 1; });
                             balls[grid<1>()] = ball;
                           }).source(Target::interpreter);
  CHECK(occurrences(code, "load") == 2);
  CHECK(occurrences(code, "store") == 1);
}

TEST_CASE("a struct that is put back undoes the writes since it was read") {
  const auto undo = jit([](View<Ball> balls, Expr<int> other) {
    const Expr<Ball> before = balls[0];
    balls[other].mass = 9;
    for_(0, 2, [&](auto) {
      balls[0] = before;
      balls[other].position.x += 1;
    });
  });
  std::vector<Ball> balls(1, {{5, 0, 0}, {}, 1});
  undo.over(1)(balls, 0);
  CHECK(balls[0].mass == 1);
  CHECK(balls[0].position.x == 6);
}

TEST_CASE("updates of fields count every thread") {
  const auto gather = jit([](View<Ball> cells, View<Wave> waves) {
    const auto cell = grid<1>() % 3;
    cells[cell].velocity += Vec<float, 3>{1, 2, 3};
    atomic_max(cells[cell].mass, grid<1>());
    waves[cell].amplitude += std::complex<float>(0, 1);
    waves[cell].count++;
  });
  const int threads = fuses() ? 30'000 : 300;
  std::vector<Ball> cells(3);
  std::vector<Wave> waves(3);
  gather.over(threads)(cells, waves);
  CHECK(cells[2].velocity == Vec{1, 2, 3} * threads / 3);
  CHECK(cells[2].position == Vec<float, 3>{});
  CHECK(cells[2].mass == threads - 1);
  CHECK(waves[1].amplitude.imag() == threads / 3);
  CHECK(waves[1].count == threads / 3);
}

TEST_CASE("structs may be shared, local, chosen between, and in strided spans and arrays") {
  const auto reverse = jit([](View<Ball, 2> balls) {
    const auto t = thread_idx().x;
    auto tile = shared<Ball>(4);
    auto own = local<Ball>(2);
    tile[t] = own[t % 2] = balls(1, t);
    sync_threads();
    balls(1, t) = where(t == 0, own[t % 2], tile[3 - t]);
  });
  std::vector<Ball> balls(16);
  for (int i = 0; i < 16; ++i) balls[i].mass = static_cast<float>(i);
  Array<float> array = borrow(Span(balls.data(), {2, 4}, {1, 4})).copy();
  reverse[{1, 4}](Span(balls.data(), {2, 4}, {1, 4}));
  reverse[{1, 4}](array);
  CHECK(holds(array(1, slice(), 6), {1, 9, 5, 1}));
  CHECK(holds(borrow(balls)(slice(0, 10), 6), {0, 1, 2, 3, 4, 9, 6, 7, 8, 5}));
}

TEST_CASE("warps shuffle structs, and add vectors") {
  std::vector<Ball> balls(64);
  for (int i = 0; i < 64; ++i) balls[i] = {Vec{1, i, -i}, {}, static_cast<float>(i)};
  jit([](View<Ball> all) {
    Expr<Ball> ball = shuffle_xor(all[grid<1>()], 1);
    ball.velocity = block_sum(ball.position) + warp_max(ball.position) + block_scan(Vec{1, 0, 0});
    all[grid<1>()] = ball;
  })[{1, 64}](balls);
  CHECK(balls[40].mass == 41);
  CHECK(balls[40].velocity == Vec{64 + 1 + 41, 2016 + 63, -2016 - 32});
}

#pragma pack(push, 1)
struct Packed {
  char tag;
  char more[3];
  std::int16_t small;
  char odd;
  char last[2];
};
#pragma pack(pop)
ONEPASS_STRUCT(Packed, tag, small);

TEST_CASE("mistakes with structs are named") {
  std::vector<Ball> balls(2);
  const auto shift = jit([](View<Ball> all) { all[grid<1>() + 1].mass = 1; });
  CHECK_RAISES(IndexError, "index 2 is outside the extent 2 of argument 1", shift.over(2)(balls));
  CHECK_RAISES(TypeError, "do not pack it", jit([](View<Packed> all) { all[0].tag = 1; }));
  CHECK_RAISES(TraceError, "never read", jit([](View<Ball> all) {
                 auto ball = all[0];
                 ball.position += ball.velocity;
               }));
  CHECK_NOTHROW(static_cast<void>(jit([](View<Ball> all) {
    auto ball = all[0];
    ball.position += ball.velocity;
    all[1].mass = ball.position.x;
  })));
  const auto racy = jit([](View<Ball> all) { all[1].velocity.z = grid<1>(); }, Target::interpreter);
  CHECK_RAISES(LaunchError, "element 1 of argument 1", racy.over(2)(balls));
}

struct Tap {
  std::complex<float> gain;
  float weight;
};
ONEPASS_STRUCT(Tap, gain, weight);

TEST_CASE("a table holds structs whose size is no multiple of their largest field") {
  const std::vector<Tap> taps{{{1, 2}, 3}, {{4, 5}, 6}, {{7, 8}, 9}};
  const auto weight = vectorize<float(int)>([&](auto i) { return constant(taps)[i].weight; });
  CHECK(holds(weight(arange<int>(3)), {3, 6, 9}));
}

TEST_CASE("an element of a matrix is read at a traced row") {
  const auto pick = vectorize<int(int)>([](auto i) {
    Expr<Mat<int, 2, 2>> m = Mat<int, 2, 2>{{1, 2}, {3, 4}};
    static_assert(!std::is_reference_v<decltype(m(i, 0))>);
    return 10 * m(i, 0) + m(i, 1 - i);
  });
  CHECK(holds(pick(arange<int>(2)), {12, 33}));
}

TEST_CASE("an array of vectors counts as one in a message") {
  const auto second = jit(
      [](View<float> out) {
        shared<Vec<float, 3>>(4)[0] = Vec<float, 3>{};
        out[0] = shared<float>(1)[0];
      },
      Target::interpreter);
  auto out = zeros<float>({1}).to(Target::interpreter);
  CHECK_RAISES(LaunchError, "of shared array 2 before", second[{1, 1}](out));
}

}  // namespace
}  // namespace onepass::test
