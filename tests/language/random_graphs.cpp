// Programs of views, writes and reductions that nobody would write by hand, against plain C++.
#include <cmath>
#include <cstdlib>
#include <random>

#include "arrays/broadcast.hpp"
#include "language/twin.hpp"

namespace onepass::test {
namespace {

constexpr std::array types{DType::bool_, DType::int8,    DType::uint16,  DType::int32,
                           DType::int64, DType::float32, DType::float32, DType::float64};

/// Every term holds integers of at most this size, so that float sums are exact in any order.
constexpr Exact largest_value = 200;

class RandomProgram {
 public:
  RandomProgram(unsigned seed, std::int64_t largest_size)
      : engine_(seed), largest_size_(largest_size), listing_(fmt::format("program {}", seed)) {}

  void run(int steps) {
    add(leaf(any_shape()));
    for (int i = 0; i < steps; ++i) step();
    // Most terms are dropped, so that they fuse and their memory can be reused.
    for (std::size_t i = 0; i < terms_.size(); ++i) {
      if (i + 2 >= terms_.size() || below(4) == 0) results_.push_back(terms_[i]);
    }
    terms_.clear();
    INFO(listing_);
    if (below(2) == 0) return check_all(results_);
    for (; !results_.empty(); results_.pop_back()) CHECK(agrees(results_.back()));
  }

 private:
  int below(std::int64_t limit) { return static_cast<int>(engine_() % limit); }
  /// From `-limit` to `limit - 1`.
  int around(std::int64_t limit) { return below(2 * limit) - static_cast<int>(limit); }

  template <class List>
  auto one_of(const List& list) {
    return list[below(std::ssize(list))];
  }

  /// Mostly a recent one, which makes the graph deep as well as wide.
  Twin& any_term() {
    const std::int64_t count = std::ssize(terms_);
    return terms_[count - 1 - below(below(3) == 0 ? count : std::min<std::int64_t>(count, 2))];
  }

  Shape any_shape() {
    Shape shape;
    for (int rank = 1 + below(4); rank > 0; --rank) {
      const std::int64_t room = largest_size_ / count_of(shape);
      const std::int64_t extent =
          below(3) == 0 ? 1 + below(room) : one_of(Shape{1, 2, 3, 4, 6, 37});
      shape.push_back(std::min(extent, room));
    }
    std::shuffle(shape.begin(), shape.end(), engine_);
    return shape;
  }

  Twin leaf(const Shape& shape) {
    if (below(5) != 0) {
      const DType type = one_of(types);
      return sample(type, shape, engine_());
    }
    Twin range = numbered({count_of(shape)});
    range.array = arange<int>(count_of(shape));
    range.text = "arange of " + range.text;
    return tamed(range.reshape(shape));
  }

  static Twin tamed(const Twin& x) {
    if (std::ranges::all_of(x.values, [](Exact v) { return std::abs(v) <= largest_value; }))
      return x;
    return x.astype(DType::int64).apply(Op::modulo, stored(DType::int32, {101}, {}));
  }

  void record(Twin& x) {
    const std::string name = fmt::format("t{}", count_++);
    listing_ += fmt::format("\n{} = {}  # {}", name, std::exchange(x.text, name), x.shape);
  }

  void add(Twin x) {
    if (x.ulps > 0) {
      // It was rounded, so nothing can be built on it. A spread loses digits to a large mean.
      x.ulps *= x.ulps > 1 ? largest_value : 1;
      record(results_.emplace_back(std::move(x)));
    } else if (std::ssize(x.values) <= largest_size_) {
      // An empty term would empty most of those that follow.
      record((x.values.empty() ? results_ : terms_).emplace_back(tamed(x)));
    }
  }

  Picks any_picks(const Shape& shape) {
    Picks picks;
    for (const std::int64_t extent : shape) {
      if (below(10) == 0 && shape.size() < 5) picks.emplace_back(newaxis);
      const int kind = below(10);
      if (kind == 0) {
        picks.emplace_back(around(extent));
      } else if (kind == 1) {
        picks.emplace_back(slice{around(extent + 2), around(extent + 2), one_of(Shape{1, -1, 2})});
      } else if (kind < 4) {
        picks.emplace_back(slice({}, {}, one_of(Shape{-1, -1, 2, -3})));
      } else if (kind < 6 && extent > 2) {
        picks.emplace_back(slice{below(2), extent - below(2)});
      } else {
        picks.emplace_back(slice());
      }
    }
    return picks;
  }

  Twin reshaped(const Twin& x) {
    Shape shape;
    std::int64_t rest = std::ssize(x.values);
    for (int tries = below(6); tries > 0 && shape.size() < 3; --tries) {
      const std::int64_t extent = below(2) == 0 && x.rank() > 0 ? one_of(x.shape) : 1 + below(4);
      if (rest % extent != 0) continue;
      shape.push_back(extent);
      rest /= extent;
    }
    shape.push_back(-1);
    std::shuffle(shape.begin(), shape.end(), engine_);
    return x.reshape(shape);
  }

  AxisList shuffled_axes(const Twin& x) {
    AxisList axes(x.rank());
    std::iota(axes.begin(), axes.end(), 0);
    std::shuffle(axes.begin(), axes.end(), engine_);
    return axes;
  }

  Twin reduced(const Twin& x, bool keep) {
    AxisList axes = shuffled_axes(x);
    if (x.rank() > 0) axes.resize(below(2) == 0 ? 1 : 1 + below(x.rank()));
    std::string_view name = below(2) == 0 ? one_of(reduction_names) : below(2) == 0 ? "sum" : "max";
    if (name == "prod" && detail::is_floating(x.type)) name = "min";
    return x.reduce(name, axes, keep);
  }

  /// Something that broadcasts to the shape, if possible from an earlier term.
  Twin fitting(const Shape& shape) {
    for (int tries = 0; tries < 4; ++tries) {
      const Twin& x = any_term();
      if (x.shape.size() <= shape.size() &&
          std::equal(x.shape.begin(), x.shape.end(), shape.end() - x.rank(),
                     [](std::int64_t from, std::int64_t to) { return from == to || from == 1; })) {
        return below(3) == 0 && x.rank() > 0 ? x[{ellipsis, slice({}, {}, -1)}] : x;
      }
      if (std::ssize(x.values) >= count_of(shape) && below(2) == 0) {
        const std::int64_t start = below(std::ssize(x.values) - count_of(shape) + 1);
        return x.reshape({-1})[{slice(start, start + count_of(shape))}].reshape(shape);
      }
    }
    Shape thinner = shape;
    for (std::int64_t& extent : thinner) extent = below(3) == 0 ? 1 : extent;
    return leaf(thinner);
  }

  Twin combined(const Twin& a, const Twin& b) {
    constexpr std::array ops{Op::add, Op::add, Op::subtract, Op::subtract, Op::multiply, Op::less};
    const Op op = one_of(ops);
    return below(2) == 0 ? a.apply(op, b) : b.apply(op, a);
  }

  Twin taken(const Twin& x, int axis, std::int64_t extent) {
    const std::int64_t room = largest_size_ / (std::ssize(x.values) / extent);
    const Twin indices = fitting({1 + below(std::min(extent + 3, room))}).astype(DType::int32);
    const Twin inside = indices.apply(Op::modulo, stored(DType::int32, Values(1, extent), {}));
    Twin result = x.take(inside, axis);
    if (below(2) == 0 || indices.rank() == 0) return result;

    // Some indices are bad, and a guard drops what is made of them.
    result.array = take(x.array, indices.array, axis);
    const Picks spread(x.rank() - 1 - (axis + x.rank()) % x.rank(), newaxis);
    const Twin guard = indices.apply(Op::equal, inside)[spread].transpose();
    const Twin arm = combined(result, fitting(result.shape));
    return guard.choose(arm, fitting(result.shape).astype(arm.type));
  }

  void step() {
    Twin& x = any_term();
    switch (below(x.rank() == 0 ? 8 : 20)) {
      case 0: return add(leaf(any_shape()));
      case 1: return add(x.astype(one_of(types)));
      case 2:
      case 3: return add(combined(x, fitting(x.shape)));
      case 4: {
        const Twin other = fitting(x.shape).astype(x.type);
        return add(fitting(x.shape).apply(Op::less, x).choose(x, other));
      }
      case 5: return add(reshaped(x));
      case 6: {
        std::vector<std::int64_t> extents(x.shape.begin(), x.shape.end());
        if (x.rank() < 4) extents.insert(extents.begin(), 1);
        *std::ranges::min_element(extents) += std::ranges::min(extents) == 1 ? below(5) : 0;
        return add(x.broadcast_to(extents));
      }
      case 7: {
        const Picks part = any_picks(x.shape);
        const Twin source = fitting(x[part].shape).astype(x.type);
        x.assign(part, tamed(source).astype(x.type));
        return record(x);
      }
      case 8:
      case 9: return add(x[any_picks(x.shape)]);
      case 10: return add(x.transpose(shuffled_axes(x)));
      case 11: return add(reduced(x, below(2) == 0));
      case 12:
      case 13: {
        // Broadcast back, as in softmax.
        const Twin rows = reduced(x, true);
        return add(rows.ulps > 0 ? rows : combined(x, tamed(rows)));
      }
      case 14:
        if (below(2) == 0) return eval(x.array);
        // Its views and users may then be the only owners of its memory.
        if (terms_.size() > 1) terms_.erase(terms_.end() - 2);
        return;
      default: return step_along(x, around(x.rank()));
    }
  }

  void step_along(const Twin& x, int axis) {
    const std::int64_t extent = x.shape[(axis + x.rank()) % x.rank()];
    const std::int64_t window = 1 + below(std::min<std::int64_t>(extent, below(2) == 0 ? 4 : 80));
    switch (below(6)) {
      case 0:
        if (x.rank() > 4 || std::ssize(x.values) * window > 4 * largest_size_) return;
        return add(x.sliding_window(window, axis));
      case 1: return add(x.rolling(one_of(rolling_names), window, axis));
      case 2:
        return add(x.scan(detail::is_floating(x.type) || below(4) != 0 ? "sum" : "prod", axis));
      case 3: return add(taken(x, axis, extent));
      default: {
        const Twin other =
            tamed(fitting(x.shape).astype(x.type)).astype(x.type).broadcast_to(x.shape);
        const bool stacks = x.rank() < 4 && below(2) == 0;
        return add(stacks ? Twin::stack({x, other}, axis) : Twin::concatenate({other, x}, axis));
      }
    }
  }

  std::mt19937 engine_;
  std::int64_t largest_size_;
  /// The steps so far, for the report of a failure.
  std::string listing_;
  int count_ = 0;
  std::vector<Twin> terms_;
  std::vector<Twin> results_;
};

TEST_CASE("random programs give what plain C++ gives") {
  // For a longer search by hand.
  const char* wanted = std::getenv("RANDOM_GRAPHS");
  const unsigned usual = default_target() == Target::cuda ? 6 : 30;
  const unsigned count = wanted != nullptr ? std::stoul(wanted) : usual;
  for (unsigned seed = 0; seed < count; ++seed) {
    CAPTURE(seed);
    RandomProgram(seed, seed % 8 == 7 ? 80'000 : 1500).run(8 << seed % 3);
  }
}

}  // namespace
}  // namespace onepass::test
