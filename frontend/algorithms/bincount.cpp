#include <algorithm>
#include <bit>
#include <onepass/create.hpp>
#include <onepass/eval.hpp>
#include <onepass/operators.hpp>
#include <onepass/reduce.hpp>
#include <onepass/select.hpp>

#include "frontend/array/eager.hpp"
#include "frontend/array/nodes.hpp"
#include "frontend/array/tags.hpp"
#include "frontend/array/writes.hpp"
#include "ir/core/strict_floats.hpp"
#include "runtime/device/host_memory.hpp"
#include "runtime/profile/timed.hpp"
#include "runtime/support/threads.hpp"

namespace onepass::detail::inline frontend {
namespace {

/// Adds the elements from `begin` to `end` to a row of bins.
template <class Sum>
using AddChunk = FunctionRef<void(std::int64_t begin, std::int64_t end, Sum* row)>;

/// Each chunk of the input fills its own row of bins, and the rows are then added up in order.
template <class Sum>
std::shared_ptr<Memory> sum_chunks(std::int64_t size, std::int64_t bins, std::int64_t chunks,
                                   AddChunk<Sum> add) {
  const int threads = threads_for(8.0 * static_cast<double>(size + bins));
  const std::int64_t length = ceil_divide(size, chunks);
  // With a gap between rows, no thread prefetches the bins that another is writing.
  const std::int64_t pitch = round_up<std::int64_t>(bins + 512, cache_line / sizeof(Sum));
  std::shared_ptr<Memory> result = allocate(nullptr, bins * sizeof(Sum), nullptr);
  const auto others = allocate(nullptr, (chunks - 1) * pitch * sizeof(Sum), nullptr);
  const auto row = [&](std::int64_t s) {
    return s == 0 ? static_cast<Sum*>(result->data)
                  : static_cast<Sum*>(others->data) + (s - 1) * pitch;
  };
  parallel_for(chunks, threads, [&](std::int64_t begin, std::int64_t end, int) {
    for (std::int64_t s = begin; s < end; ++s) {
      std::fill_n(row(s), bins, Sum{});
      add(s * length, std::min((s + 1) * length, size), row(s));
    }
  });
  parallel_for(bins, threads_for(static_cast<double>(bins * (chunks - 1))),
               [&](std::int64_t begin, std::int64_t end, int) {
                 for (std::int64_t s = 1; s < chunks; ++s) {
                   std::transform(row(0) + begin, row(0) + end, row(s) + begin, row(0) + begin,
                                  std::plus());
                 }
               });
  return result;
}

template <class Sum, class Bin, class Addend>
std::shared_ptr<Memory> sum_bins(const Bin* values, std::int64_t size, std::int64_t bins,
                                 std::int64_t chunks, Addend addend) {
  return sum_chunks<Sum>(size, bins, chunks, [=](std::int64_t begin, std::int64_t end, Sum* row) {
    for (std::int64_t i = begin; i < end; ++i) row[values[i]] += addend(i);
  });
}

/// `weights` is null, or `float64`, `int64` or `uint64`.
template <class Bin>
std::shared_ptr<Memory> fill_on_host(const Bin* values, const Array<>* weights, std::int64_t size,
                                     std::int64_t bins) {
  constexpr std::int64_t least_chunk = 1 << 15;
  constexpr std::int64_t most_chunks = 64;
  // The number of chunks fixes the order of a weighted sum, so it may depend only on the sizes.
  const std::int64_t chunks = static_cast<std::int64_t>(std::bit_floor<std::uint64_t>(
      std::clamp<std::int64_t>(std::min(size / least_chunk, size / bins / 4), 1, most_chunks)));
  if (weights == nullptr)
    return sum_bins<std::int64_t>(values, size, bins, chunks, [](std::int64_t) { return 1; });

  const HostElements addends(*weights);
  if (is_integral(weights->dtype())) {
    __extension__ using Exact = __int128;
    const Exact mask = is_signed(weights->dtype()) ? Exact{-1} : Exact{UINT64_MAX};
    const auto exact = sum_bins<Exact>(
        values, size, bins, chunks,
        [mask, all = addends.data<std::int64_t>()](std::int64_t i) { return all[i] & mask; });
    std::shared_ptr<Memory> sums = allocate(nullptr, bins * sizeof(double), nullptr);
    std::ranges::transform(std::span(static_cast<const Exact*>(exact->data), bins),
                           static_cast<double*>(sums->data),
                           [](Exact sum) { return static_cast<double>(sum); });
    return sums;
  }
  const auto weight = [all = addends.data<double>()](std::int64_t i) { return all[i]; };
  std::shared_ptr<Memory> sums = sum_bins<double>(values, size, bins, chunks, weight);
  // A chunk's sum may overflow where the plain loop's does not.
  const auto* first = static_cast<const double*>(sums->data);
  if (chunks == 1 || std::all_of(first, first + bins, [](double x) { return std::isfinite(x); }))
    return sums;
  return sum_bins<double>(values, size, bins, 1, weight);
}

NodePtr on_host(const Array<>& array, const Array<>* weights, std::int64_t bins, Target target) {
  const HostElements values(array);
  // No value is negative, so only the size of its type matters.
  const auto fill = [&]<class Bin>(Bin) {
    return fill_on_host(values.data<Bin>(), weights, array.size(), bins);
  };
  const int bytes = size_of(array.dtype());
  return array_from(bytes == 1   ? fill(std::uint8_t{})
                    : bytes == 2 ? fill(std::uint16_t{})
                    : bytes == 4 ? fill(std::uint32_t{})
                                 : fill(std::uint64_t{}),
                    weights != nullptr ? DType::float64 : DType::int64, {bins}, target);
}

NodePtr on_device(const Array<>& values, const Array<>* weights, std::int64_t bins, Target target) {
  const auto sums_of = [&](NodePtr addends) {
    NodePtr sums = constant_node(addends->type, {bins}, target, 0);
    scatter_at_offsets(sums, Op::add_at, handle_of(values.astype<std::int64_t>()),
                       std::move(addends));
    return Array<>(std::move(sums));
  };
  const auto result = [&]() -> Array<> {
    const bool is_short = values.size() <= INT32_MAX;
    // A GPU's atomics on 32 bits are the fastest.
    if (weights == nullptr)
      return sums_of(scalar_node(is_short ? Scalar(1) : std::int64_t{1})).astype<std::int64_t>();
    if (!is_integral(weights->dtype())) return sums_of(handle_of(*weights));
    if (!is_short) throw LimitError("bincount: a GPU adds at most 2^31 - 1 integer weights");
    // The halves of the weights add up without overflow. The total is then cut where both parts
    // fit a double, so that only their sum is rounded.
    const Array<> low = sums_of(handle_of((*weights & UINT32_MAX).astype<std::int64_t>()));
    const Array<> high = sums_of(handle_of((*weights >> 32).astype<std::int64_t>())) + (low >> 32);
    return (high >> 11) * 0x1p43 + ((high & 2047) << 32 | (low & UINT32_MAX));
  }();
  eval(result);
  return handle_of(result);
}

void check_arguments(const ArrayBase& array, const ArrayBase* weights, std::int64_t minlength) {
  if (!is_integral(array.dtype())) {
    raise<TypeError>("bincount: not for {}, as it takes integers; convert with astype first",
                     name_of(array.dtype()));
  }
  if (array.shape().size() != 1) {
    raise<ShapeError>("bincount: the array has shape {}, and must have one axis; flatten it",
                      to_string(array.shape()));
  }
  if (minlength < 0)
    raise<ValueError>("bincount: minlength is {}, and must not be negative", minlength);
  if (weights == nullptr) return;
  if (is_complex(weights->dtype())) {
    raise<TypeError>("bincount: the weights are {}, and must be real; use real, imag or abs first",
                     name_of(weights->dtype()));
  }
  if (weights->shape() != array.shape()) {
    raise<ShapeError>("bincount: the weights have shape {}, but the array has {}",
                      to_string(weights->shape()), to_string(array.shape()));
  }
}

std::int64_t count_bins(const Array<>& array, std::int64_t minlength) {
  constexpr std::uint64_t limit = std::uint64_t{1} << 53;
  std::uint64_t last = 0;
  if (array.size() > 0) {
    eval(array);
    // As unsigned numbers the negative ones are the greatest, so one reduction finds them too.
    const DType type = array.dtype();
    last =
        max(array.astype(dtype_with(Kind::unsigned_integer, size_of(type)))).item<std::uint64_t>();
    if (is_signed(type) && last >> (bit_width(type) - 1) != 0) {
      raise<ValueError>("bincount: the array holds {}, but no bin is negative",
                        min(array).item<std::int64_t>());
    }
  }
  if (minlength > 0) last = std::max<std::uint64_t>(last, minlength - 1);
  if (last >= limit) raise<LimitError>("bincount: bin {} is over the limit of 2^53", last);
  return array.size() > 0 ? static_cast<std::int64_t>(last) + 1 : minlength;
}

}  // namespace

NodePtr fill_bins(const ArrayBase& array, const ArrayBase* weights, std::int64_t minlength) {
  const StrictFloats strict;
  check_arguments(array, weights, minlength);
  const Timed timed(Activity::running, "bincount");
  const Target target =
      weights != nullptr ? preferred(array.target(), weights->target()) : array.target();
  const Array<> values = Array<>(handle_of(array)).to(target);
  const std::int64_t bins = count_bins(values, minlength);
  if (values.size() == 0) {
    const DType type = weights != nullptr ? DType::float64 : DType::int64;
    return handle_of(zeros({bins}).astype(type).to(target));
  }
  std::optional<Array<>> converted;
  if (weights != nullptr) {
    const bool is_exact = is_integral(weights->dtype()) && tag_of(*weights) == Tag::none;
    converted = untyped(*weights).to(target).astype(
        is_exact ? result_of(Fold::sum, weights->dtype()) : DType::float64);
  }
  const Array<>* addends = converted ? &*converted : nullptr;
  return uses_host_memory(target) ? on_host(values, addends, bins, target)
                                  : on_device(values, addends, bins, target);
}

}  // namespace onepass::detail::inline frontend
