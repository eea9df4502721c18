// The named contractions: each checks its shapes, and labels its operands' axes.
#include <numeric>
#include <onepass/math.hpp>
#include <onepass/products.hpp>

#include "frontend/array/contraction.hpp"
#include "frontend/array/tags.hpp"

namespace onepass::detail::inline frontend {
namespace {

Labels labels_from(Label first, std::size_t count) {
  Labels labels(count);
  std::iota(labels.begin(), labels.end(), first);
  return labels;
}

class Operands {
 public:
  Operands(std::string_view operation, const ArrayBase& a, const ArrayBase& b)
      : a(node_of(a).shape), b(node_of(b).shape), operation_(operation), arrays_{&a, &b} {}

  const Shape& a;
  const Shape& b;

  template <class... Args>
  [[noreturn]] void refuse(fmt::format_string<Args...> reason, Args&&... args) const {
    raise<ShapeError>("{}: the shapes {} and {} do not fit: {}", operation_, to_string(a),
                      to_string(b), fmt::format(reason, std::forward<Args>(args)...));
  }

  void require_axes() const {
    if (a.empty() || b.empty()) refuse("each needs an axis; multiply by a number with *");
  }

  void require_equal(std::size_t of_a, std::size_t of_b) const {
    if (a[of_a] == b[of_b]) return;
    refuse(
        "axis {} of the first has extent {}, and axis {} of the second, which is summed with it, "
        "has {}",
        of_a, a[of_a], of_b, b[of_b]);
  }

  /// Labels the axes that broadcast, and gives the labels of the result. `of_a` and `of_b` are
  /// those axes, which are matched from the last.
  [[nodiscard]] Labels broadcast(const Labels& of_a, const Labels& of_b) {
    const std::size_t rank = std::max(of_a.size(), of_b.size());
    for (std::size_t i = 1; i <= rank; ++i) {
      if (i <= of_a.size()) labels_a[of_a[of_a.size() - i]] = rank - i;
      if (i <= of_b.size()) labels_b[of_b[of_b.size() - i]] = rank - i;
      if (i > std::min(of_a.size(), of_b.size())) continue;
      const std::size_t x = of_a[of_a.size() - i];
      const std::size_t y = of_b[of_b.size() - i];
      if (a[x] != b[y] && a[x] != 1 && b[y] != 1) {
        refuse(
            "axis {} of the first and axis {} of the second must be equal or 1, and are {} and {}",
            x, y, a[x], b[y]);
      }
    }
    return labels_from(0, rank);
  }

  [[nodiscard]] NodePtr contract(const Labels& result) const {
    return frontend::contract(
        operation_,
        std::array{LabelledArray{arrays_[0], labels_a}, LabelledArray{arrays_[1], labels_b}},
        result);
  }

  /// At first, no two axes have the same label.
  Labels labels_a = labels_from(0, a.size());
  Labels labels_b = labels_from(max_rank, b.size());

 private:
  std::string_view operation_;
  std::array<const ArrayBase*, 2> arrays_;
};

constexpr Label summed_label = label_count - 1;

}  // namespace

NodePtr make_matmul(const ArrayBase& a, const ArrayBase& b) {
  Operands in("matmul", a, b);
  in.require_axes();
  const auto batch_rank = [](const Shape& shape) {
    return std::max<std::size_t>(shape.size(), 2) - 2;
  };
  in.require_equal(in.a.size() - 1, batch_rank(in.b));
  Labels result = in.broadcast(labels_from(0, batch_rank(in.a)), labels_from(0, batch_rank(in.b)));
  if (in.a.size() > 1) result.push_back(in.labels_a[in.a.size() - 2] = summed_label - 2);
  if (in.b.size() > 1) result.push_back(in.labels_b.back() = summed_label - 1);
  in.labels_a.back() = in.labels_b[batch_rank(in.b)] = summed_label;
  return in.contract(result);
}

NodePtr make_vecdot(const ArrayBase& a, const ArrayBase& b, std::int64_t axis) {
  const Array<> first = is_complex(a.dtype()) ? conj(untyped(a)) : untyped(a);
  Operands in("vecdot", first, b);
  in.require_axes();
  const std::size_t of_a = checked_axis("vecdot", axis, in.a);
  const std::size_t of_b = checked_axis("vecdot", axis, in.b);
  in.require_equal(of_a, of_b);
  const auto others = [](const Shape& shape, std::size_t own) {
    Labels axes = labels_from(0, shape.size());
    std::erase(axes, own);
    return axes;
  };
  const Labels result = in.broadcast(others(in.a, of_a), others(in.b, of_b));
  in.labels_a[of_a] = in.labels_b[of_b] = summed_label;
  return in.contract(result);
}

NodePtr make_outer(const ArrayBase& a, const ArrayBase& b) {
  return make_tensordot(untyped(a).reshape({a.size()}), untyped(b).reshape({b.size()}), 0);
}

NodePtr make_tensordot(const ArrayBase& a, const ArrayBase& b, std::int64_t count) {
  const Operands in("tensordot", a, b);
  if (count < 0) raise<ValueError>("tensordot: the number of axes is {}, which is negative", count);
  if (count > std::min(std::ssize(in.a), std::ssize(in.b))) in.refuse("each needs {} axes", count);
  Shape of_a;
  Shape of_b;
  for (std::int64_t i = 0; i < count; ++i) {
    of_a.push_back(i - count);
    of_b.push_back(i);
  }
  return make_tensordot(a, b, of_a, of_b);
}

NodePtr make_tensordot(const ArrayBase& a, const ArrayBase& b, const Shape& axes_of_a,
                       const Shape& axes_of_b) {
  Operands in("tensordot", a, b);
  if (axes_of_a.size() != axes_of_b.size()) {
    raise<ShapeError>("tensordot: the axes {} and {} are not equally many", to_string(axes_of_a),
                      to_string(axes_of_b));
  }
  Labels result = in.labels_a;
  result.insert(result.end(), in.labels_b.begin(), in.labels_b.end());
  for (std::size_t i = 0; i < axes_of_a.size(); ++i) {
    const std::size_t of_a = checked_axis("tensordot", axes_of_a[i], in.a);
    const std::size_t of_b = checked_axis("tensordot", axes_of_b[i], in.b);
    if (std::erase(result, of_a) + std::erase(result, max_rank + of_b) != 2) {
      raise<ShapeError>("tensordot: the axes {} and {} name an axis twice", to_string(axes_of_a),
                        to_string(axes_of_b));
    }
    in.require_equal(of_a, of_b);
    in.labels_b[of_b] = of_a;
  }
  return in.contract(result);
}

}  // namespace onepass::detail::inline frontend
