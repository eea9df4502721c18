// Elements become unsigned keys in the same order, so one sorter serves every type.
#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <onepass/operators.hpp>
#include <onepass/select.hpp>

#include "frontend/algorithms/radix_sort.hpp"
#include "frontend/array/eager.hpp"
#include "frontend/array/nodes.hpp"
#include "frontend/array/tags.hpp"
#include "runtime/eval/evaluate.hpp"
#include "runtime/profile/timed.hpp"
#include "runtime/support/threads.hpp"

namespace onepass::detail::inline frontend {
namespace {

template <class T>
using KeyFor = std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>;

/// Converts between elements and keys. This general form is for integers, read as unsigned ones.
template <class T>
struct Coding {
  [[nodiscard]] KeyFor<T> key(T value) const { return value ^ sign; }
  [[nodiscard]] T value(KeyFor<T> key) const { return static_cast<T>(key ^ sign); }

  /// The sign bit, or 0 if the type has none.
  T sign;
};

/// The two zeros have one key, and so have all NaNs.
template <std::floating_point T>
struct Coding<T> {
  using Key = KeyFor<T>;
  static constexpr int sign_place = 8 * sizeof(T) - 1;
  static constexpr Key sign = Key{1} << sign_place;
  static constexpr Key infinity = std::bit_cast<Key>(std::numeric_limits<T>::infinity());

  // Both directions use masks, since not every processor compares vectors of 64-bit integers.
  [[nodiscard]] Key key(T value) const {
    const auto bits = std::bit_cast<Key>(value);
    const Key magnitude = bits & ~sign;
    const Key negative = -(bits >> sign_place);
    const Key not_a_number = -((infinity - magnitude) >> sign_place);
    const Key signed_magnitude = (magnitude ^ negative) - negative;
    return sign + ((signed_magnitude & ~not_a_number) | ((infinity + 1) & not_a_number));
  }
  [[nodiscard]] T value(Key key) const {
    const Key negative = (key >> sign_place) - 1;
    return std::bit_cast<T>((((key - sign) ^ negative) - negative) | (negative & sign));
  }
};

/// The elements along the axis at one position of the other axes.
template <class T>
struct SortRow {
  T& operator[](std::int64_t i) const { return first[i * stride]; }

  T* first;
  std::int64_t stride;
};

/// All rows along one axis of a row-major array that is not empty.
struct SortRows {
  SortRows(const Shape& shape, std::size_t axis)
      : length(shape[axis]),
        count(element_count(shape) / length),
        stride(row_major_strides(shape)[axis]) {}

  template <class T>
  SortRow<T> at(T* data, std::int64_t number) const {
    if (stride == 1) return {data + number * length, 1};
    return {data + number / stride * stride * length + number % stride, stride};
  }

  /// Calls `sort(sorter, number, threads)` for each row. Threads share a row only if rows are few.
  template <class Item, class Sort>
  void sort_each(const Sort& sort) const {
    constexpr double cycles_per_element = 32;
    constexpr std::int64_t long_row = 1 << 18;
    const int threads = threads_for(cycles_per_element * static_cast<double>(count * length));
    const bool shares_rows = length >= long_row && count < 4 * std::int64_t{threads};
    parallel_for(count, shares_rows ? 1 : threads, [&](std::int64_t begin, std::int64_t end, int) {
      RadixSorter<Item> sorter;
      for (std::int64_t number = begin; number < end; ++number)
        sort(sorter, number, shares_rows || count == 1 ? threads : 1);
    });
  }

  std::int64_t length;
  std::int64_t count;
  std::int64_t stride;
};

/// The first position at which `holds` stops being true.
template <class T, class Predicate>
std::int64_t end_of(SortRow<T> sorted, std::int64_t length, Predicate holds) {
  std::int64_t first = 0;
  while (length > 0) {
    const std::int64_t half = length / 2;
    first += holds(sorted[first + half]) ? length - half : 0;
    length = half;
  }
  return first;
}

/// Keys lose the sign of a zero and the bits of a NaN, so these elements are copied from the input
/// again.
template <class T>
void restore_equals(SortRow<const T> in, SortRow<T> out, std::int64_t length) {
  const auto refill = [&](std::int64_t next, std::int64_t end, auto belongs) {
    for (std::int64_t i = 0; next < end; ++i) {
      const T value = in[i];
      out[next] = value;
      next += belongs(value) ? 1 : 0;
    }
  };
  // Keys are compared, since a program may have told the processor to take tiny numbers for 0.
  const auto key = [](T x) { return Coding<T>().key(x); };
  const auto is_zero = [&](T x) { return key(x) == key(0); };
  const std::int64_t zeros = end_of(out, length, [&](T x) { return key(x) < key(0); });
  if (zeros < length && is_zero(out[zeros]))
    refill(zeros, end_of(out, length, [&](T x) { return key(x) <= key(0); }), is_zero);
  if (std::isnan(out[length - 1])) {
    refill(end_of(out, length, [](T x) { return !std::isnan(x); }), length,
           [](T x) { return std::isnan(x); });
  }
}

template <class T>
void sort_values(const SortRows& rows, Coding<T> coding, const T* values, T* result) {
  using Item = Keyed<KeyFor<T>>;
  rows.sort_each<Item>([&](RadixSorter<Item>& sorter, std::int64_t number, int threads) {
    const SortRow in = rows.at(values, number);
    const SortRow out = rows.at(result, number);
    sorter.sort(
        rows.length,
        [&](std::int64_t first, std::int64_t count, Item* __restrict items) {
          for (std::int64_t i = 0; i < count; ++i) items[i].key = coding.key(in[first + i]);
        },
        [&](std::int64_t first, std::int64_t count, const Item* items) {
          // Local copies, so that the compiler knows that the stores cannot change them.
          const auto [to, code] = std::pair(out, coding);
          for (std::int64_t i = 0; i < count; ++i) to[first + i] = code.value(items[i].key);
        },
        threads);
    if constexpr (std::is_floating_point_v<T>) restore_equals(in, out, rows.length);
  });
}

template <class Key, class T>
void sort_positions(const SortRows& rows, Coding<T> coding, const T* values, std::int64_t* result) {
  using Item = Indexed<Key>;
  rows.sort_each<Item>([&](RadixSorter<Item>& sorter, std::int64_t number, int threads) {
    const SortRow in = rows.at(values, number);
    const SortRow out = rows.at(result, number);
    sorter.sort(
        rows.length,
        [&](std::int64_t first, std::int64_t count, Item* __restrict items) {
          for (std::int64_t i = 0; i < count; ++i)
            items[i] = {coding.key(in[first + i]), static_cast<Key>(first + i)};
        },
        [&](std::int64_t first, std::int64_t count, const Item* items) {
          const SortRow to = out;
          for (std::int64_t i = 0; i < count; ++i)
            to[first + i] = static_cast<std::int64_t>(items[i].position);
        },
        threads);
  });
}

/// Calls `f` with the type's `Coding`.
template <class F>
void with_coding(DType type, const F& f) {
  visit_real(type, [&]<class T>(T) {
    if constexpr (std::is_floating_point_v<T>) {
      f(Coding<T>());
    } else {
      using Unsigned = TypeOf<dtype_with(Kind::unsigned_integer, sizeof(T))>;
      f(Coding<Unsigned>{static_cast<Unsigned>(std::numeric_limits<T>::min())});
    }
  });
}

/// A GPU sorts rows, so the axis first changes places with the last one, and then changes back.
NodePtr sort_on_device(const NodePtr& array, const Shape& shape, std::size_t axis, Sorted wanted) {
  const auto with_axes_swapped = [&](const NodePtr& node, const Shape& its_shape) {
    Layout layout = row_major(its_shape);
    std::swap(layout.shape[axis], layout.shape[shape.size() - 1]);
    std::swap(layout.strides[axis], layout.strides[shape.size() - 1]);
    return is_row_major(layout.shape, layout.strides) && node->shape == Shape(layout.shape)
               ? node
               : view_node(node, layout);
  };
  const Array<> rows(with_axes_swapped(array, shape));
  const DeviceElements elements(rows);
  const bool gives_positions = wanted == Sorted::positions;
  const NodePtr sorted =
      array_from(elements.algorithms.sort(*elements.memory, rows.dtype(), rows.size() / shape[axis],
                                          shape[axis], gives_positions, rows.target().stream()),
                 gives_positions ? DType::int64 : rows.dtype(), rows.shape(), rows.target());
  sorted->buffer->late_errors = elements.late_errors();
  return dense(with_axes_swapped(sorted, sorted->shape));
}

}  // namespace

NodePtr sort_along(const ArrayBase& array, std::int64_t axis, Sorted wanted) {
  if (may_hold_missing_time(tag_of(array))) {
    // Taking 1 away wraps the missing value around to the greatest, so that it comes last.
    const Array<> sorted(sort_along(untagged(array) - 1, axis, wanted));
    return handle_of(wanted == Sorted::values ? sorted + 1 : sorted);
  }
  const char* name = wanted == Sorted::values ? "sort" : "argsort";
  if (is_complex(array.dtype())) {
    raise<TypeError>("{}: {} has no order; use real, imag or abs first", name,
                     name_of(array.dtype()));
  }
  // NumPy's argsort, unlike its sort, takes an array with no axes for a list of one.
  const Shape shape =
      wanted == Sorted::positions && array.shape().empty() ? Shape{1} : array.shape();
  const std::size_t along = checked_axis(name, axis, shape);
  const DType type = wanted == Sorted::values ? array.dtype() : DType::int64;
  check_shape(name, shape, type);
  if (array.size() > 0 && !uses_host_memory(array.target()))
    return sort_on_device(handle_of(array), shape, along, wanted);
  std::shared_ptr<Memory> memory = allocate(nullptr, array.size() * size_of(type), nullptr);
  if (array.size() > 0) {
    const HostElements elements(array);
    const Timed timed(Activity::running, name);
    const SortRows rows(shape, along);
    with_coding(array.dtype(), [&]<class T>(Coding<T> coding) {
      const T* values = elements.data<T>();
      auto* positions = static_cast<std::int64_t*>(memory->data);
      if (wanted == Sorted::values) {
        sort_values(rows, coding, values, static_cast<T*>(memory->data));
      } else if (rows.length > UINT32_MAX) {
        sort_positions<std::uint64_t>(rows, coding, values, positions);
      } else {
        sort_positions<KeyFor<T>>(rows, coding, values, positions);
      }
    });
  }
  return array_from(std::move(memory), type, shape, array.target());
}

}  // namespace onepass::detail::inline frontend
