#include <algorithm>
#include <bit>
#include <onepass/create.hpp>
#include <onepass/eval.hpp>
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

template <class Bin>
std::shared_ptr<Memory> fill_on_host(const Bin* values, const double* weights, std::int64_t size,
                                     std::int64_t bins) {
  constexpr std::int64_t least_chunk = 1 << 15;
  constexpr std::int64_t most_chunks = 64;
  // The number of chunks fixes the order of a weighted sum, so it may depend only on the sizes.
  const std::int64_t chunks = static_cast<std::int64_t>(std::bit_floor<std::uint64_t>(
      std::clamp<std::int64_t>(std::min(size / least_chunk, size / bins / 4), 1, most_chunks)));
  if (weights != nullptr) {
    const auto add = [=](std::int64_t begin, std::int64_t end, double* row) {
      for (std::int64_t i = begin; i < end; ++i) row[values[i]] += weights[i];
    };
    std::shared_ptr<Memory> sums = sum_chunks<double>(size, bins, chunks, add);
    // A chunk's sum may overflow where the plain loop's does not.
    const auto* first = static_cast<const double*>(sums->data);
    if (chunks == 1 || std::all_of(first, first + bins, [](double x) { return std::isfinite(x); }))
      return sums;
    return sum_chunks<double>(size, bins, 1, add);
  }
  return sum_chunks<std::int64_t>(size, bins, chunks,
                                  [=](std::int64_t begin, std::int64_t end, std::int64_t* row) {
                                    for (std::int64_t i = begin; i < end; ++i) ++row[values[i]];
                                  });
}

NodePtr on_host(const Array<>& array, const Array<double>* weights, std::int64_t bins,
                Target target) {
  const HostElements values(array);
  std::optional<HostElements> addends;
  if (weights != nullptr) addends.emplace(*weights);
  // No value is negative, so only the size of its type matters.
  const auto fill = [&]<class Bin>(Bin) {
    return fill_on_host(values.data<Bin>(), addends ? addends->data<double>() : nullptr,
                        array.size(), bins);
  };
  const int bytes = size_of(array.dtype());
  return array_from(bytes == 1   ? fill(std::uint8_t{})
                    : bytes == 2 ? fill(std::uint16_t{})
                    : bytes == 4 ? fill(std::uint32_t{})
                                 : fill(std::uint64_t{}),
                    addends ? DType::float64 : DType::int64, {bins}, target);
}

NodePtr on_device(const Array<>& values, const Array<double>* weights, std::int64_t bins,
                  Target target) {
  // A GPU's atomics on 32 bits are the fastest.
  const DType type = weights != nullptr           ? DType::float64
                     : values.size() <= INT32_MAX ? DType::int32
                                                  : DType::int64;
  NodePtr sums = handle_of(zeros({bins}).astype(type).to(target));
  add_at_offsets(sums, handle_of(values.astype<std::int64_t>()),
                 weights != nullptr ? handle_of(*weights) : element_node("bincount", 1, type));
  const Array<> result = Array<>(std::move(sums)).astype(weights != nullptr ? type : DType::int64);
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
  std::optional<Array<double>> converted;
  if (weights != nullptr) converted = untyped(*weights).to(target).astype<double>();
  const Array<double>* addends = converted ? &*converted : nullptr;
  return uses_host_memory(target) ? on_host(values, addends, bins, target)
                                  : on_device(values, addends, bins, target);
}

}  // namespace onepass::detail::inline frontend
