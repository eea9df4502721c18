// What a graph node holds besides its op, type, shape and operands.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <onepass/detail/fold.hpp>

#include "ir/core/layout.hpp"

namespace onepass::detail::inline ir {

namespace payload {

/// Of a `constant`.
struct Constant {
  std::int64_t value;
};

/// Of a `view`: the position of its first element in its operand, in row-major order.
struct View {
  Size offset;
};

/// What the user called, for the message about a bad index.
enum class Caller : std::uint16_t {
  take,
  subscript,
  assign,
  put,
  add_at,
  take_along_axis,
  /// A vectorized function, which reports its bad subscript to a table of one element.
  vectorized,
  /// From here on, the `take` tests a function's requirement, and the runtime has its message.
  first_requirement,
};

/// Of a `take`: the axis of the table that the positions index.
struct Take {
  std::size_t axis;
  Caller caller = Caller::take;
};

/// Of a `patch`: the row-major position of the box's first element.
struct Patch {
  Size offset;
};

/// Of a `join`: the axis along which its operands follow each other.
struct Join {
  std::size_t axis;
};

/// Of a `put` or `add_at`: the row-major position of the first element that is written, before its
/// own offset is added. Those offsets move only along the axes from `first_axis` to `end_axis`.
struct Scatter {
  Size offset;
  std::uint8_t first_axis = 0;
  std::uint8_t end_axis = 0;
};

/// Of a `reduce`, `scan` or `rolling`: how elements combine, and along which axes of the operand.
struct Reduction {
  Fold fold;
  AxisSet axes;
};

/// Of a `call` or `invoke`: which of the callee's results the node is.
struct Call {
  std::uint32_t result;
};

/// Of a `pow`: its second operand, if that is a plain number and a `product_exponent`. Otherwise 0.
struct Power {
  float exponent;
};

}  // namespace payload

/// One of the structs above, or none. Reading the wrong one is an internal error. It is not a
/// `std::variant` because graphs are hashed as bytes on every `eval`, so it must have no padding.
class Payload {
 public:
  enum class Kind : std::uint16_t {
    none,
    constant,
    view,
    take,
    reduction,
    call,
    power,
    patch,
    join,
    scatter
  };

  Payload() = default;
  Payload(payload::Constant constant) : Payload(Kind::constant, constant.value) {}
  Payload(payload::View view) : Payload(Kind::view, view.offset.word()) {}
  Payload(payload::Take take) : Payload(Kind::take, take.axis) {
    detail_ = static_cast<std::uint16_t>(take.caller);
  }
  Payload(payload::Patch patch) : Payload(Kind::patch, patch.offset.word()) {}
  Payload(payload::Join join) : Payload(Kind::join, join.axis) {}
  Payload(payload::Scatter scatter) : Payload(Kind::scatter, scatter.offset.word()) {
    detail_ = static_cast<std::uint16_t>(scatter.first_axis << 8U | scatter.end_axis);
  }
  Payload(payload::Reduction reduction) : Payload(Kind::reduction, reduction.axes) {
    detail_ = static_cast<std::uint16_t>(reduction.fold);
  }
  Payload(payload::Call call) : Payload(Kind::call, call.result) {}
  Payload(payload::Power power) : Payload(Kind::power, std::bit_cast<int>(power.exponent)) {}

  [[nodiscard]] Kind kind() const { return kind_; }
  friend bool operator==(const Payload& a, const Payload& b) {
    return std::memcmp(&a, &b, sizeof a) == 0;
  }

  [[nodiscard]] payload::Constant constant() const { return {get<std::int64_t>(Kind::constant)}; }
  [[nodiscard]] payload::View view() const { return {offset_of(Kind::view)}; }
  [[nodiscard]] payload::Take take() const {
    return {get<std::size_t>(Kind::take), static_cast<payload::Caller>(detail_)};
  }
  [[nodiscard]] payload::Patch patch() const { return {offset_of(Kind::patch)}; }
  [[nodiscard]] payload::Join join() const { return {get<std::size_t>(Kind::join)}; }
  [[nodiscard]] payload::Scatter scatter() const {
    return {offset_of(Kind::scatter), static_cast<std::uint8_t>(detail_ >> 8U),
            static_cast<std::uint8_t>(detail_)};
  }
  [[nodiscard]] payload::Reduction reduction() const {
    return {static_cast<Fold>(detail_), get<AxisSet>(Kind::reduction)};
  }
  [[nodiscard]] payload::Call call() const { return {get<std::uint32_t>(Kind::call)}; }
  [[nodiscard]] payload::Power power() const {
    return {std::bit_cast<float>(get<int>(Kind::power))};
  }

  /// Replaces the offset, if there is one, by what `f` gives for it.
  void map_offset(const auto& f) {
    if (kind_ == Kind::view || kind_ == Kind::patch || kind_ == Kind::scatter)
      word_ = std::bit_cast<Word>(Size(f(offset_of(kind_))));
  }

 private:
  /// A 64-bit word as two halves, whose lower alignment saves padding before a node's payload.
  using Word = std::array<std::uint32_t, 2>;

  Payload(Kind kind, std::integral auto number)
      : kind_(kind), word_(std::bit_cast<Word>(static_cast<std::uint64_t>(number))) {}

  template <class T>
  [[nodiscard]] T get(Kind wanted) const {
    if (kind_ != wanted) internal_error("a graph node's payload is read as another kind");
    return static_cast<T>(std::bit_cast<std::uint64_t>(word_));
  }

  [[nodiscard]] Size offset_of(Kind wanted) const {
    return Size::from_word(get<std::uint64_t>(wanted));
  }

  Kind kind_ = Kind::none;
  std::uint16_t detail_ = 0;
  Word word_{};
};

constexpr bool is_fold(Op op) { return op == Op::reduce || op == Op::scan || op == Op::rolling; }

/// Whether each element is that of one operand, and boxes of the index space say of which.
constexpr bool is_piecewise(Op op) { return op == Op::patch || op == Op::join; }
/// Whether the first operand decides if an element of the others is used.
constexpr bool selects(Op op) {
  return op == Op::where || op == Op::logical_and || op == Op::logical_or;
}
constexpr bool is_scatter(Op op) { return op == Op::put || op == Op::add_at; }
/// Whether the node is its first operand, the *base*, with some elements changed.
constexpr bool is_write(Op op) { return op == Op::patch || is_scatter(op); }
constexpr bool is_sort(Op op) {
  return op == Op::sort || op == Op::argsort || op == Op::sort_by || op == Op::order_statistic;
}
/// Whether the node is a launch of its own, which takes whole arrays from memory.
constexpr bool is_opaque(Op op) { return op == Op::invoke || is_sort(op); }
/// Whether an element needs no more than one element of each operand, which a layout finds.
constexpr bool is_pointwise(Op op) {
  return !is_fold(op) && !is_piecewise(op) && !is_scatter(op) && op != Op::take && !is_opaque(op);
}

/// The kind that nodes of this op hold.
constexpr Payload::Kind payload_of(Op op) {
  switch (op) {
    case Op::constant: return Payload::Kind::constant;
    case Op::view: return Payload::Kind::view;
    case Op::take: return Payload::Kind::take;
    case Op::patch: return Payload::Kind::patch;
    case Op::join: return Payload::Kind::join;
    case Op::put:
    case Op::add_at: return Payload::Kind::scatter;
    case Op::invoke:
    case Op::call: return Payload::Kind::call;
    case Op::pow: return Payload::Kind::power;
    default: return is_fold(op) ? Payload::Kind::reduction : Payload::Kind::none;
  }
}

/// Whether the fold's second operand is the number to divide by.
constexpr bool divides(Fold fold) {
  return fold == Fold::mean || fold == Fold::var || fold == Fold::stddev;
}

/// Whether the fold's second operand holds the position of each element.
constexpr bool finds_position(Fold fold) { return fold == Fold::argmin || fold == Fold::argmax; }

/// Whether the fold combines elements with a user's function, which is the node's callee.
constexpr bool has_callee(Fold fold) { return fold == Fold::left || fold == Fold::unordered; }

std::string_view name_of(Fold fold);

}  // namespace onepass::detail::inline ir
