// Graphs that nobody would write by hand, against plain C++.
#include <random>

#include "arrays/broadcast.hpp"
#include "arrays/untyped.hpp"
#include "support/batch.hpp"

namespace onepass::test {
namespace {

/// An array, and the values that it must have.
struct Term {
  Array<> array;
  Values values;

  [[nodiscard]] Values spread_to(const Array<>& result) const {
    return broadcast(values, array.shape(), result.shape());
  }
};

class RandomGraph {
 public:
  RandomGraph(unsigned seed, int size) : seed_(seed), engine_(seed) {
    for (int i = 0; i < 3; ++i) terms_.push_back(leaf());
    while (std::ssize(terms_) < size) {
      const std::size_t kind = below(10);
      terms_.push_back(kind < 2 ? leaf() : kind == 2 ? cast() : kind == 3 ? choice() : binary());
    }
  }

  /// Drops some of the terms, so that inputs expire, and evaluates the rest in two rounds.
  void check() {
    std::array<Batch, 2> rounds;
    for (std::size_t i = 0; i < terms_.size(); ++i) {
      if (i + 2 < terms_.size() && below(3) != 0) continue;
      const Term& term = terms_[i];
      rounds[i % 2].expect(fmt::format("term {} of graph {}", i, seed_), term.array,
                           term.array.dtype(), term.values);
    }
    terms_.clear();
    for (Batch& round : rounds) round.check();
  }

 private:
  std::size_t below(std::size_t limit) { return engine_() % limit; }
  DType any_type() { return real_types[below(real_types.size())]; }

  /// Mostly a recent one, which makes the graph deep as well as wide.
  const Term& any_term() {
    return terms_[terms_.size() - 1 - below(below(3) == 0 ? terms_.size() : 3)];
  }

  Term leaf() {
    static const std::array<Shape, 8> shapes{
        {{3, 2, 37}, {3, 2, 37}, {3, 2, 37}, {2, 37}, {37}, {3, 1, 1}, {3, 1, 37}, {}}};
    // Two graphs in three have one shape, and so one large launch.
    const Shape& shape = shapes[seed_ % 3 == 0 ? below(shapes.size()) : 0];
    const DType type = any_type();
    Values values = random_values(type, count_of(shape), engine_());
    return {array_of(type, values, shape), values};
  }

  Term cast() {
    const Term& x = any_term();
    Term result{x.array.astype(any_type()), x.values};
    for (Exact& value : result.values) {
      value = oracle_cast(value, x.array.dtype(), result.array.dtype());
    }
    return result;
  }

  Term choice() {
    const Term& condition = any_term();
    const Term& a = any_term();
    const Term& b = any_term();
    Term result{on_arrays(Op::where, false, condition.array, a.array, b.array), {}};
    const Values holds = condition.spread_to(result.array);
    const std::array arms{b.spread_to(result.array), a.spread_to(result.array)};
    for (std::size_t i = 0; i < holds.size(); ++i) {
      const bool takes_a = holds[i] != 0;
      result.values.push_back(
          oracle_cast(arms[takes_a][i], (takes_a ? a : b).array.dtype(), result.array.dtype()));
    }
    return result;
  }

  Term binary() {
    const Term& a = any_term();
    const Term& b = any_term();
    const DType left = a.array.dtype();
    const DType right = b.array.dtype();
    // Mostly arithmetic, since comparisons and shifts wipe out what came before them.
    Op op = binary_operators[below(below(3) == 0 ? binary_operators.size() : 3)];
    if (!oracle(op, {left}, {right})) op = Op::subtract;
    Term result{on_arrays(op, false, a.array, b.array), {}};
    std::ranges::transform(
        a.spread_to(result.array), b.spread_to(result.array), std::back_inserter(result.values),
        [&](Exact x, Exact y) { return oracle_value(op, {left, x}, {right, y}); });
    return result;
  }

  unsigned seed_;
  std::mt19937 engine_;
  std::vector<Term> terms_;
};

TEST_CASE("random graphs give what plain C++ gives") {
  // NVRTC takes ten times as long over a kernel as LLVM does.
  const unsigned graphs = default_target() == Target::cuda ? 9 : 60;
  for (unsigned seed = 0; seed < graphs; ++seed) RandomGraph(seed, 20 << seed % 4).check();
}

}  // namespace
}  // namespace onepass::test
