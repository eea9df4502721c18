#include <algorithm>
#include <bit>
#include <onepass/create.hpp>
#include <onepass/eval.hpp>
#include <onepass/kernel.hpp>
#include <onepass/math.hpp>
#include <onepass/reduce.hpp>
#include <onepass/select.hpp>
#include <onepass/thread.hpp>

#include "frontend/array/eager.hpp"
#include "frontend/array/tags.hpp"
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

// A device uses atomics. Where there are few bins, each has several copies, one in each row, so
// that threads do not queue for them.

using Values = View<const std::int64_t>;
using Tallies = View<std::int64_t, 2>;

auto own_row(const Tallies& tallies) { return grid<1>() & (tallies.shape(0) - 1); }

Expr<std::int64_t> column_total(const View<const std::int64_t, 2>& tallies) {
  Expr<std::int64_t> total = 0;
  for_(0, tallies.shape(0), [&](auto row) { total += tallies(row, grid<1>()); });
  return total;
}

void tally(Values values, Tallies tallies) {
  atomic_add(tallies(own_row(tallies), values[grid<1>()]), 1);
}

void total(View<const std::int64_t, 2> tallies, View<std::int64_t> counts) {
  counts[grid<1>()] = column_total(tallies);
}

// Atomic sums of floats would depend on timing, and those of integers do not. So each weight
// becomes two integers of `digits` bits, in units that suit the greatest weight of its bin.
// Infinities and NaN are added as they are, which gives the same in any order.

constexpr int least_exponent = -1074;

void find_scales(Values values, View<const double> weights, View<int> exponents,
                 View<double> sums) {
  const auto bin = values[grid<1>()];
  const auto weight = weights[grid<1>()];
  if_(
      isfinite(weight),
      [&] {
        const auto exponent = ilogb(weight) + 1;
        if_(exponent > exponents[bin], [&] { atomic_max(exponents[bin], exponent); });
      },
      [&] { atomic_add(sums[bin], weight); });
}

void tally_digits(Values values, View<const double> weights, View<const int> exponents,
                  Expr<int> digits, Tallies high, Tallies low) {
  const auto bin = values[grid<1>()];
  const auto weight = weights[grid<1>()];
  if_(isfinite(weight), [&] {
    const auto scaled = ldexp(weight, digits - exponents[bin]);
    const auto whole = trunc(scaled);
    atomic_add(high(own_row(high), bin), cast<std::int64_t>(whole));
    atomic_add(low(own_row(low), bin), cast<std::int64_t>(rint(ldexp(scaled - whole, digits))));
  });
}

void total_digits(View<const std::int64_t, 2> high, View<const std::int64_t, 2> low,
                  View<const int> exponents, Expr<int> digits, View<double> sums) {
  const auto bin = grid<1>();
  const auto scaled = column_total(high) + ldexp(cast<double>(column_total(low)), -digits);
  if_(isfinite(sums[bin]), [&] { sums[bin] = ldexp(scaled, exponents[bin] - digits); });
}

template <auto function>
const auto& compiled() {
  static const auto kernel = jit(function, {.check_bounds = false});
  return kernel;
}

NodePtr on_device(const Array<std::int64_t>& values, const Array<double>* weights,
                  std::int64_t bins, Target target) {
  constexpr std::int64_t enough_copies = 1 << 14;
  const std::int64_t size = values.size();
  const Shape copies{
      std::bit_floor<std::uint64_t>(std::clamp<std::int64_t>(enough_copies / bins, 1, 64)), bins};
  auto high = zeros<std::int64_t>(copies).to(target);
  if (weights == nullptr) {
    auto counts = unwritten<std::int64_t>(bins, target);
    compiled<tally>().over(size)(values, high);
    compiled<total>().over(bins)(high, counts);
    return handle_of(counts);
  }
  // Even if all weights fall into one bin, its integers do not overflow.
  const int digits = 63 - static_cast<int>(std::bit_width<std::uint64_t>(size));
  auto low = zeros<std::int64_t>(copies).to(target);
  auto exponents = full({bins}, least_exponent).to(target);
  auto sums = zeros({bins}).to(target);
  compiled<find_scales>().over(size)(values, *weights, exponents, sums);
  compiled<tally_digits>().over(size)(values, *weights, exponents, digits, high, low);
  compiled<total_digits>().over(bins)(high, low, exponents, digits, sums);
  return handle_of(sums);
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
    const Array<> greatest = max(array);
    if (is_signed(array.dtype())) {
      const Array<> least = min(array);
      eval(least, greatest);
      if (const auto value = least.item<std::int64_t>(); value < 0)
        raise<ValueError>("bincount: the array holds {}, but no bin is negative", value);
      last = greatest.item<std::int64_t>();
    } else {
      last = greatest.item<std::uint64_t>();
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
                                  : on_device(values.astype<std::int64_t>(), addends, bins, target);
}

}  // namespace onepass::detail::inline frontend
