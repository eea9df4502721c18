// What the hand-written baselines are made of: mapped huge pages and explicit vectors.
#pragma once

#include <sys/mman.h>

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <new>

#ifdef __AVX2__
#include <immintrin.h>
#endif

namespace onepass::bench {

inline constexpr std::int64_t cache_line = 64;
inline constexpr std::size_t huge_page = std::size_t{2} << 20;

struct Free {
  void operator()(void* memory) const { std::free(memory); }
};

template <class T>
using HugePages = std::unique_ptr<T[], Free>;

/// The system maps each page when it is first touched.
template <class T>
HugePages<T> reserve_huge_pages(std::size_t count) {
  const std::size_t bytes = (count * sizeof(T) + huge_page - 1) / huge_page * huge_page;
  void* memory = std::aligned_alloc(huge_page, bytes);
  if (memory == nullptr) throw std::bad_alloc();
  madvise(memory, bytes, MADV_HUGEPAGE);
  return HugePages<T>(static_cast<T*>(memory));
}

/// Zeroed, so that no page fault is left for the timed code.
template <class T>
HugePages<T> map_huge_pages(std::size_t count) {
  HugePages<T> memory = reserve_huge_pages<T>(count);
  std::memset(memory.get(), 0, count * sizeof(T));
  return memory;
}

using Floats [[gnu::vector_size(32)]] = float;
using Integers [[gnu::vector_size(32)]] = std::int64_t;

#ifdef __AVX512F__
using WidestFloats [[gnu::vector_size(64)]] = float;
#else
using WidestFloats = Floats;
#endif

template <class Vector>
Vector load(const void* address) {
  Vector vector;
  std::memcpy(&vector, address, sizeof vector);
  return vector;
}

/// Streamed stores bypass the cache. Without AVX2 they are plain ones.
enum class Stores { cached, streamed };

template <Stores stores, class Vector>
void store(void* address, Vector vector) {
#ifdef __AVX512F__
  if constexpr (stores == Stores::streamed && sizeof vector == 64) {
    return _mm512_stream_si512(static_cast<__m512i*>(address), load<__m512i>(&vector));
  }
#endif
#ifdef __AVX2__
  if constexpr (stores == Stores::streamed && sizeof vector == 32) {
    return _mm256_stream_si256(static_cast<__m256i*>(address), load<__m256i>(&vector));
  }
#endif
  std::memcpy(address, &vector, sizeof vector);
}

/// Makes this thread's streamed stores visible to the others.
inline void finish_stores() {
#ifdef __AVX2__
  _mm_sfence();
#endif
}

}  // namespace onepass::bench
