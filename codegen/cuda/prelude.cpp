#include "codegen/cuda/prelude.hpp"

#include <array>
#include <ranges>

#include "ir/kernel/kernel.hpp"

namespace onepass::detail::inline codegen {
namespace {

constexpr std::string_view basics = R"(typedef signed char i8;
typedef short i16;
typedef int i32;
typedef long long i64;
typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;

#define DEVICE static __device__ __forceinline__
#if __CUDA_ARCH__ < 700
#define __grid_constant__
#endif

struct Faults { u64* claim; volatile i64* report; i64 tag; };
struct Head { i64 words[4]; Faults faults; };
)";

struct Definition {
  /// The definition is included if the code contains this string.
  std::string_view use;
  std::string_view text;
};

// Each definition may use the ones before it.
constexpr std::array definitions = std::to_array<Definition>({
    {"Complex<", R"(
template <class T> struct Complex { T part[2]; };
)"},
    {"bit_cast<", R"(
template <class To, class From> DEVICE To bit_cast(From from) {
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}
)"},
    {"Word<", R"(
template <int bytes> struct WordOf;
template <> struct WordOf<1> { typedef u8 type; };
template <> struct WordOf<2> { typedef u16 type; };
template <> struct WordOf<4> { typedef u32 type; };
template <> struct WordOf<8> { typedef u64 type; };
template <> struct WordOf<16> { typedef uint4 type; };
template <class T> using Word = typename WordOf<sizeof(T)>::type;
)"},
    {"wrapping_", R"(
// Signed overflow is undefined, so it is done unsigned.
template <class T> DEVICE T wrapping_add(T a, T b) { return (Word<T>)a + (Word<T>)b; }
template <class T> DEVICE T wrapping_subtract(T a, T b) { return (Word<T>)a - (Word<T>)b; }
template <class T> DEVICE T wrapping_multiply(T a, T b) { return (Word<T>)a * (Word<T>)b; }
template <class T> DEVICE T wrapping_negate(T a) { return 0 - (Word<T>)a; }
template <class T> DEVICE T wrapping_abs(T a) { return a < 0 ? wrapping_negate(a) : a; }
)"},
    {"total_", R"(
// To divide by 0 or -1 is to multiply by it. A branch would keep later loads from starting early.
template <class T> DEVICE bool is_special(T b) { return b == 0 || ((T)-1 < (T)1 && b == (T)-1); }
template <class T> DEVICE T total_divide(T a, T b) {
  return wrapping_multiply<T>(a / (is_special(b) ? 1 : b), is_special(b) ? b : 1);
}
template <class T> DEVICE T total_modulo(T a, T b) { return a % (is_special(b) ? 1 : b); }
template <class T> DEVICE T total_shift_left(T a, T count) {
  return (Word<T>)count < 8 * sizeof(T) ? (Word<T>)a << count : 0;
}
template <class T> DEVICE T total_shift_right(T a, T count) {
  return (Word<T>)count < 8 * sizeof(T) ? a >> count : a >> (8 * sizeof(T) - 1) >> 1;
}
)"},
    {"saturate<", R"(
template <class To, class From> DEVICE To saturate(From x, To least, To most) {
  return x != x ? 0 : x <= (From)least ? least : x >= (From)most ? most : (To)x;
}
)"},
    {"_float16(", R"(
DEVICE float from_float16(u16 bits) {
  float x;
  asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(bits));
  return x;
}
DEVICE u16 to_float16(float x) {
  u16 bits;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(x));
  return bits;
}
)"},
    {"popcount(", R"(
DEVICE u32 popcount(u32 x) { return __popc(x); }
DEVICE u64 popcount(u64 x) { return __popcll(x); }
)"},
    {"countl_zero(", R"(
DEVICE u32 countl_zero(u32 x) { return __clz(x); }
DEVICE u64 countl_zero(u64 x) { return __clzll(x); }
)"},
    {"countr_zero(", R"(
DEVICE u32 countr_zero(u32 x) { return __clz(__brev(x)); }
DEVICE u64 countr_zero(u64 x) { return __clzll(__brevll(x)); }
)"},
    {"accurate_hypot(", R"(
// CUDA's own may round the largest double up to infinity.
DEVICE double accurate_hypot(double a, double b) {
  a = fabs(a);
  b = fabs(b);
  return a < b * 1e-9 ? b : b < a * 1e-9 ? a : hypot(a, b);
}
)"},
    {"reciprocal_gamma(", R"(
// A number with twice the digits of a double.
struct Wide { double high, low; };
DEVICE Wide multiply_add(Wide a, double b, Wide c) {
  const double product = a.high * b, sum = product + c.high, added = sum - product;
  const double error = (product - (sum - added)) + (c.high - added) +
                       (fma(a.high, b, -product) + fma(a.low, b, c.low));
  return {sum + error, error - ((sum + error) - sum)};
}
// For x up to 1.5.
DEVICE Wide reciprocal_gamma(double x) {
  const double t = x > 0.5 ? x - 1 : x - rint(x);
  const Wide taylor[] = {  // Of 1 / gamma(1 + t).
      {1.0}, {0.5772156649015329, -4.942915152430645e-18},
      {-0.6558780715202539, 2.137185197068536e-17}, {-0.04200263503409524, 1.4920306285650505e-18},
      {0.16653861138229148, 1.0189144546842026e-17},
      {-0.04219773455554433, -3.3579992682480134e-18},
      {-0.009621971527876973, -5.300031368830263e-19},
      {0.0072189432466631, -3.6006537063394283e-19},
      {-0.0011651675918590652, 5.659947853880981e-20},
      {-0.00021524167411495098, 2.3758686180729364e-21},
      {0.0001280502823881162, -9.359124499198967e-21},
      {-2.013485478078824e-05, 3.0488773972037385e-23},
      {-1.2504934821426706e-06, -2.66214092271898e-23},
      {1.133027231981696e-06, -4.622235212104869e-23},
      {-2.056338416977607e-07, -3.0061601618645134e-24},
      {6.116095104481416e-09, -2.693458298171306e-25},
      {5.002007644469223e-09, -1.538123614056751e-26},
      {-1.18127457048702e-09, -1.0052356155716208e-25},
      {1.0434267116911005e-10, -2.9298419956825035e-27},
      {7.782263439905071e-12, 4.397255556595848e-28}, {-3.696805618642206e-12},
      {5.100370287454476e-13}, {-2.0583260535665066e-14}, {-5.348122539423018e-15},
      {1.2267786282382608e-15}, {-1.1812593016974588e-16}, {1.1866922547516004e-18},
      {1.4123806553180319e-18}, {-2.29874568443537e-19}, {1.7144063219273374e-20},
      {1.337351730493693e-22}, {-2.0542335517666728e-22}, {2.736030048608e-23},
  };
  Wide r = {};
#pragma unroll
  for (int k = sizeof taylor / sizeof(Wide) - 1; k >= 0; --k) r = multiply_add(r, t, taylor[k]);
  for (; x <= t; ++x) r = multiply_add(r, x, {});
  return r;
}
)"},
    {"accurate_lgamma(", R"(
// CUDA's own loses its digits near the zeros below -2.
DEVICE double accurate_lgamma(double x) {
  if (!(-20 < x && x < -2) || x == rint(x)) return lgamma(x);
  const Wide r = reciprocal_gamma(x);
  return -(log(fabs(r.high)) + r.low / r.high);
}
)"},
    {"accurate_tgamma(", R"(
// CUDA's own gathers rounding errors as it steps towards 1.
DEVICE double accurate_tgamma(double x) {
  if (!(fabs(x) < 170) || (x <= 0 && x == rint(x))) return tgamma(x);
  Wide product = {1};
  while (x > 1.5) product = multiply_add(product, --x, {});
  return product.high / reciprocal_gamma(x).high;
}
)"},
    {"load_read_only(", R"(
// The read-only cache may not hold memory that the launch writes.
template <class T> DEVICE T load_read_only(const T* from, bool in_place = false) {
  return bit_cast<T>(in_place ? *(const Word<T>*)from : __ldg((const Word<T>*)from));
}
)"},
    {"load_element(", R"(
template <class T> DEVICE T load_element(const T* from, bool in_place) {
  return load_read_only(from, in_place);
}
template <class T> DEVICE Complex<T> load_element(const Complex<T>* from, bool in_place) {
  return {{load_read_only(from->part, in_place), load_read_only(from->part + 1, in_place)}};
}
)"},
    {"unknown(", R"(
// Hides a constant from the compiler, whose own functions round differently from the card's.
DEVICE float unknown(float x) { asm("" : "+f"(x)); return x; }
DEVICE double unknown(double x) { asm("" : "+d"(x)); return x; }
)"},
    {"Pack<", R"(
// Neighbouring elements that move in one access.
template <class T, int length> struct alignas(length * sizeof(T)) Pack { T at[length]; };
template <class P> DEVICE P load_pack(const void* from) { return bit_cast<P>(*(const Word<P>*)from); }
template <class P> DEVICE void store_pack(void* to, P pack) { *(Word<P>*)to = bit_cast<Word<P>>(pack); }
// Where it can share code between branches, the compiler splits a plain 16-byte store into four.
template <class P> DEVICE void store_global_pack(void* to, P pack) {
  if constexpr (sizeof(P) == 16) {
    const uint4 w = bit_cast<uint4>(pack);
    asm volatile("st.global.v4.u32 [%0], {%1, %2, %3, %4};"
                 :: "l"(to), "r"(w.x), "r"(w.y), "r"(w.z), "r"(w.w) : "memory");
  } else {
    store_pack(to, pack);
  }
}
)"},
    {"Square<", R"(
// A tile of a matrix with rows of `width`. Neighbouring threads take neighbouring columns, and each
// has `packs` elements.
template <int side, int packs> struct Square {
  i64 width, left, first;
  __device__ Square(i64 tile, i64 width) : width(width) {
    const u32 number = tile / (side * side), in_row = (width + side - 1) / side, band = number / in_row;
    left = (i64)(number - band * in_row) * side;
    first = (i64)band * side * width + left;
  }
  static __device__ u32 row(int k) { return threadIdx.x / side + k * (side / packs); }
  static __device__ u32 column() { return threadIdx.x % side; }
  __device__ i64 own(int k) const { return first + row(k) * width + column(); }
  // Its mirror image. Neighbouring threads then have neighbouring rows.
  __device__ i64 mirrored(int k) const { return first + column() * width + row(k); }
  __device__ bool has_column() const { return left + column() < width; }
  __device__ bool is_whole(i64 count) const {
    return left + side <= width && first - left + side * width <= count;
  }
  // From the values at mirrored places to those at the thread's own.
  template <class T> static __device__ void mirror(Pack<T, 1> (&values)[packs]) {
    __shared__ T cells[side][side + 1];  // The odd length spreads a column over all banks.
    __syncthreads();
#pragma unroll
    for (int k = 0; k < packs; ++k) cells[column()][row(k)] = values[k].at[0];
    __syncthreads();
#pragma unroll
    for (int k = 0; k < packs; ++k) values[k].at[0] = cells[row(k)][column()];
  }
};
)"},
    {"atomic_", R"(
template <class T> DEVICE T atomic_exchange(T* at, T value) {
  return bit_cast<T>(atomicExch((Word<T>*)at, bit_cast<Word<T>>(value)));
}
// Changes an element of type E, whose values are of type T, by exchanging the word around it.
template <class T, class E, class F> DEVICE T atomic_apply(E* at, F f) {
  typedef typename WordOf<sizeof(E) == 8 ? 8 : 4>::type W;
  const u32 byte = (u64)at % sizeof(W);
  W* word = (W*)((char*)at - byte);
  for (W seen = atomicOr(word, (W)0);;) {
    const Word<E> bits = seen >> 8 * byte;
    const T old = bit_cast<E>(bits);
    const W next = seen ^ (W)(bits ^ bit_cast<Word<E>>((E)(T)f(old))) << 8 * byte;
    if (next == seen) return old;
    const W found = atomicCAS(word, seen, next);
    if (found == seen) return old;
    seen = found;
  }
}
template <class E, class T> DEVICE T atomic_cas(E* at, T expected, T desired) {
  if constexpr (sizeof(T) < 4) return atomic_apply<T>(at, [=](T x) { return x == expected ? desired : x; });
  else return bit_cast<T>(atomicCAS((Word<T>*)at, bit_cast<Word<T>>(expected), bit_cast<Word<T>>(desired)));
}
#define INTEGER_ATOMIC(name, symbol, native) \
  template <class E, class T> DEVICE T name(E* at, T value) { \
    if constexpr (sizeof(T) < 4) return atomic_apply<T>(at, [=](T x) { return x symbol value; }); \
    else return native((Word<T>*)at, (Word<T>)value); \
  }
INTEGER_ATOMIC(atomic_add, +, atomicAdd)
INTEGER_ATOMIC(atomic_and, &, atomicAnd)
INTEGER_ATOMIC(atomic_or, |, atomicOr)
INTEGER_ATOMIC(atomic_xor, ^, atomicXor)
DEVICE double atomic_add(double* at, double value) { return atomicAdd(at, value); }
// The hardware's own flushes subnormal numbers to 0, which matters only beside a tiny addend.
DEVICE float atomic_add(float* at, float value) {
  if (fabsf(value) < 1e-29f) return atomic_apply<float>(at, [=](float x) { return x + value; });
  return atomicAdd(at, value);
}
template <class T> DEVICE T atomic_min(T* at, T value) { return atomicMin(at, value); }
template <class T> DEVICE T atomic_max(T* at, T value) { return atomicMax(at, value); }
// The hardware has no floating-point minimum or maximum. NaN wins.
template <bool is_min, class T> DEVICE T atomic_extreme(T* at, T value) {
  for (T guess = value;;) {
    const bool wins = value != value || (is_min ? value < guess : guess < value);
    const T old = atomic_cas(at, guess, wins ? value : guess);
    if (bit_cast<Word<T>>(old) == bit_cast<Word<T>>(guess)) return old;
    if (value == value && !(is_min ? value < old : old < value)) return old;
    guess = old;
  }
}
DEVICE float atomic_min(float* at, float value) { return atomic_extreme<true>(at, value); }
DEVICE float atomic_max(float* at, float value) { return atomic_extreme<false>(at, value); }
DEVICE double atomic_min(double* at, double value) { return atomic_extreme<true>(at, value); }
DEVICE double atomic_max(double* at, double value) { return atomic_extreme<false>(at, value); }
)"},
    {"through_block(", R"(
DEVICE u64 swap_in_block(u64 bits, u32 thread) {
  __shared__ u64 cells[256];
  __syncthreads();
  cells[threadIdx.y * blockDim.x + threadIdx.x] = bits;
  __syncthreads();
  return cells[thread];
}
// The value that another thread of the block has.
template <class T> DEVICE T through_block(T value, u32 thread) {
  return bit_cast<T>((Word<T>)swap_in_block(bit_cast<Word<T>>(value), thread));
}
)"},
    {"from_thread<", R"(
// The value that another thread of the subgroup has. Both lie in an aligned group of `reach`.
template <int subgroup, int reach, class T> DEVICE T from_thread(T value, u32 thread) {
  if (reach > 32) return through_block(value, thread);
  const Word<T> bits = bit_cast<Word<T>>(value);
  const u32 members = subgroup >= 32 ? ~0u : ~(~0u << subgroup % 32) << (threadIdx.x & 31 & -subgroup);
  return bit_cast<T>((Word<T>)__shfl_sync(members, +bits, thread & 31));
}
)"},
    {"sum_before", R"(
// The sum of the values of the earlier threads of the block, all of which must call it.
template <class T> DEVICE T sum_before(T own) {
  __shared__ T totals[32];
  const u32 warp = threadIdx.x / 32, lane = threadIdx.x % 32;
  T sum = own;
#pragma unroll
  for (u32 distance = 1; distance < 32; distance *= 2) {
    const T other = __shfl_up_sync(~0u, sum, distance);
    if (lane >= distance) sum += other;
  }
  __syncthreads();
  if (lane == 31) totals[warp] = sum;
  __syncthreads();
#pragma unroll 1
  for (u32 other = 0; other < warp; ++other) sum += totals[other];
  return sum - own;
}
)"},
    {"_replica(", R"(
template <class F> DEVICE void share_out(u32 count, F f) {
  const u32 first = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  for (u32 i = first; i < count; i += blockDim.x * blockDim.y * blockDim.z) f(i);
}
template <class E, class T> DEVICE void clear_replica(E* cells, u32 count, T neutral) {
  share_out(count, [=](u32 i) { cells[i] = neutral; });
}
template <class E, class T, class F> DEVICE void apply_replica(const E* cells, u32 count, T neutral, F atomic) {
  share_out(count, [=](u32 i) {
    if (bit_cast<Word<E>>(cells[i]) != bit_cast<Word<E>>((E)neutral)) atomic(i, (T)cells[i]);
  });
}
)"},
    {"report(", R"(
// The first thread to fail leaves its details for the host. A trap would ruin the whole context.
DEVICE void report(const Faults& fault, i64 site, i64 index, i64 x, i64 y, i64 z) {
  if (*(volatile u64*)fault.claim != 0 || atomicExch(fault.claim, 1ull) != 0) return;
  fault.report[1] = index;
  fault.report[2] = x;
  fault.report[3] = y;
  fault.report[4] = z;
  fault.report[5] = fault.tag;
  fault.report[6] = 1;
  __threadfence_system();
  fault.report[0] = site;
}
)"},
    {"load_acquire(", R"(
DEVICE i32 load_acquire(const i32* from) {
  i32 value;
#if __CUDA_ARCH__ >= 700
  asm volatile("ld.acquire.gpu.u32 %0, [%1];" : "=r"(value) : "l"(from) : "memory");
#else
  value = *(const volatile i32*)from;
  __threadfence();
#endif
  return value;
}
)"},
    {"store_release(", R"(
DEVICE void store_release(i32* to, i32 value) {
  __threadfence();
  *(volatile i32*)to = value;
}
)"},
    {"Patch<", R"(
// A tile of `rows` rows of a matrix, with a column for each thread.
template <int threads, int rows> struct Patch {
  i64 left, first;
  __device__ Patch(i64 tile, i64 width) {
    const u32 in_row = (width + threads - 1) / threads, band = (u32)tile / in_row;
    left = (i64)((u32)tile - band * in_row) * threads;
    first = (i64)band * rows * width + left;
  }
};
)"},
    {"from_lane(", R"(
// The mask may name lanes that have exited, but the source must not be one of them.
template <class T> DEVICE T from_lane(T value, u32 source) {
  return bit_cast<T>((Word<T>)__shfl_sync(~0u, +bit_cast<Word<T>>(value), source));
}
template <class T> DEVICE T from_lane(T value, u32 source, u32 members, u32 own) {
  return from_lane(value, members >> source & 1 ? source : own);
}
)"},
    {"lanes_meet_at(", R"(
#if __CUDA_ARCH__ < 700
#error "a warp operation under a branch that may part its lanes needs compute capability 7.0"
#endif
// Waits for the lanes that have not exited, wherever they call it, and tells if that is one place.
DEVICE bool lanes_meet_at(u32 place) {
  int are_equal;
  __match_all_sync(~0u, place, &are_equal);
  return are_equal != 0;
}
)"},
    {"all_meet_at(", R"(
// A barrier that threads may enter from different places, and that tells them if they did.
DEVICE bool all_meet_at(u32 place, volatile u32* last_place) {
  *last_place = place;
  asm volatile("barrier.sync 0;" ::: "memory");
  u32 differs = *last_place != place;
  asm volatile(
      "{ .reg .pred p; setp.ne.u32 p, %0, 0; barrier.red.or.pred p, 0, p; selp.u32 %0, 1, 0, p; }"
      : "+r"(differs) :: "memory");
  return differs == 0;
}
)"},
});
static_assert(subgroup_block_threads == 256, "swap_in_block needs a cell for each thread");

}  // namespace

std::string cuda_prelude(std::string_view code) {
  std::string used;
  for (const Definition& definition : std::views::reverse(definitions)) {
    if (code.find(definition.use) != std::string::npos ||
        used.find(definition.use) != std::string::npos) {
      used.insert(0, definition.text);
    }
  }
  return std::string(basics) + used;
}

}  // namespace onepass::detail::inline codegen
