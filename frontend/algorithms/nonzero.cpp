// `flatnonzero` and `compress`. Host and device both count the nonzero elements of each chunk
// first, which tells every chunk where its positions go.
#include <algorithm>
#include <bit>
#include <numeric>
#include <onepass/arrange.hpp>
#include <onepass/math.hpp>
#include <onepass/select.hpp>

#include "frontend/array/eager.hpp"
#include "frontend/array/nodes.hpp"
#include "frontend/array/tags.hpp"
#include "runtime/profile/timed.hpp"
#include "runtime/support/bits.hpp"
#include "runtime/support/threads.hpp"

namespace onepass::detail::inline frontend {
namespace {

constexpr std::int64_t word_bits = 64;

/// Packs the mask into words and walks their set bits, which mispredicts only one branch for every
/// 64 elements.
NodePtr find_on_host(const Array<bool>& mask) {
  constexpr std::int64_t chunk_words = 512;
  const HostElements elements(mask);
  const auto* bytes = elements.data<std::uint8_t>();
  const std::int64_t size = mask.size();
  const std::int64_t whole_words = size / word_bits;
  const std::int64_t chunks = ceil_divide(whole_words, chunk_words);
  const int threads = threads_for(static_cast<double>(size));

  const auto packed = allocate(nullptr, (whole_words + 1) * sizeof(std::uint64_t), nullptr);
  auto* words = static_cast<std::uint64_t*>(packed->data);
  std::vector<std::int64_t> starts(chunks + 1);
  parallel_for(chunks, threads, [&](std::int64_t begin, std::int64_t end, int) {
    for (std::int64_t s = begin; s < end; ++s) {
      std::int64_t found = 0;
      for (std::int64_t w = s * chunk_words; w < std::min((s + 1) * chunk_words, whole_words);
           ++w) {
        words[w] = pack_bits(bytes + w * word_bits);
        found += std::popcount(words[w]);
      }
      starts[s + 1] = found;
    }
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::array<std::uint8_t, word_bits> tail{};
  std::copy(bytes + whole_words * word_bits, bytes + size, tail.begin());
  words[whole_words] = pack_bits(tail.data());

  const std::int64_t total = starts.back() + std::popcount(words[whole_words]);
  auto memory = allocate(nullptr, total * sizeof(std::int64_t), nullptr);
  const auto unpack = [&](std::int64_t begin, std::int64_t end, std::int64_t start) {
    auto* out = static_cast<std::int64_t*>(memory->data) + start;
    for (std::int64_t w = begin; w < end; ++w) {
      for (std::uint64_t word = words[w]; word != 0; word &= word - 1)
        *out++ = w * word_bits + std::countr_zero(word);
    }
  };
  parallel_for(chunks, threads, [&](std::int64_t begin, std::int64_t end, int) {
    unpack(begin * chunk_words, std::min(end * chunk_words, whole_words), starts[begin]);
  });
  unpack(whole_words, whole_words + 1, starts.back());
  return array_from(std::move(memory), DType::int64, {total}, mask.target());
}

NodePtr find_on_device(const Array<bool>& mask) {
  const DeviceElements elements(mask);
  const std::shared_ptr<Memory> positions =
      elements.algorithms.find_nonzero(*elements.memory, mask.size(), mask.target().stream());
  elements.late_errors().wait_and_throw();
  return array_from(positions, DType::int64, {positions->bytes / sizeof(std::int64_t)},
                    mask.target());
}

}  // namespace

NodePtr find_nonzero(const ArrayBase& array) {
  if (array.size() == 0)
    return array_from(allocate(nullptr, 0, nullptr), DType::int64, {0}, array.target());
  const Timed timed(Activity::running, "flatnonzero");
  const Array<> values = untyped(array);
  const Array<bool> mask =
      is_complex(array.dtype()) ? (values != 0).as<bool>() : values.astype<bool>();
  return uses_host_memory(mask.target()) ? find_on_host(mask) : find_on_device(mask);
}

NodePtr make_compressed(const ArrayBase& condition, const ArrayBase& array,
                        std::optional<std::int64_t> axis) {
  const Shape shape = array.shape();
  if (condition.shape().size() != 1) {
    raise<ShapeError>("compress: the condition has shape {}, and must have one axis; flatten it",
                      to_string(condition.shape()));
  }
  const std::int64_t extent = axis ? shape[checked_axis("compress", *axis, shape)] : array.size();
  if (condition.size() != extent) {
    raise<ShapeError>(
        "compress: the condition has {} elements, but an array of shape {} has {} {}",
        condition.size(), to_string(shape), extent,
        axis ? fmt::format("along axis {}", *axis) : "in all; to select whole rows, give an axis");
  }
  const Array<> table(axis ? handle_of(array) : view_node(handle_of(array), row_major({extent})));
  return make_lookup(table, Array<std::int64_t>(find_nonzero(condition)),
                     axis ? checked_axis("compress", *axis, shape) : 0);
}

}  // namespace onepass::detail::inline frontend
