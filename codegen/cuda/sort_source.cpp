// Long rows get a radix sort that reads and writes the elements once for each byte of their keys
// (Adinets and Merrill's Onesweep). Short rows are sorted in shared memory, by a bitonic network.
#include "codegen/cuda/sort_source.hpp"

#include "codegen/cuda/printer.hpp"

namespace onepass::detail::inline codegen {

std::string sort_declarations(const Routine& routine) {
  const DType type = routine.element;
  const std::string_view key = is_floating(type) ? R"(const Bits size = bits & ~SIGN;
  const Bits infinity = sizeof(Bits) == 4 ? 0x7f800000 : (Bits)0x7ff0000000000000;
  return size > infinity ? (Bits)-1 : (bits & SIGN) != 0 ? SIGN - size : SIGN + size;)"
                               : is_signed(type) ? "return bits ^ SIGN;"
                                                 : "return bits;";
  const std::string_view bits =
      is_floating(type) ? "key < SIGN ? SIGN | (SIGN - key) : key - SIGN" : "key_of(key)";
  return fmt::format(R"(
typedef {} Bits;
typedef {} Position;
constexpr bool HAS_POSITIONS = {};
constexpr int PASSES = sizeof(Bits), DIGITS = {}, SHORT_ROW = {}, COUNTED = {}, TILE = {}, RANKS = {};
constexpr Bits SIGN = (Bits)1 << (8 * sizeof(Bits) - 1);
static_assert(DIGITS == THREADS, "each thread looks after one digit");

// Keys are in the order of their elements. Both zeros have one key, and all NaNs the greatest.
DEVICE Bits key_of(Bits bits) {{
  {}
}}
DEVICE Bits bits_of(Bits key) {{ return {}; }}
DEVICE u32 digit_of(Bits bits, u32 pass) {{ return key_of(bits) >> 8 * pass & 255; }}
)",
                     cuda_type(dtype_with(Kind::unsigned_integer, size_of(type))),
                     cuda_element_type(routine.position), routine.has_positions(), Routine::digits,
                     Routine::longest_short_row, Routine::counted_tile, routine.sorted_tile(),
                     Routine::most_ranks, key, bits);
}

// Equal keys compare by their columns, which makes the network stable and puts the padding last.
constinit const std::string_view sort_short_rows_body = R"(
  const u32 length = args[3], shift = args[4], last_column = (1u << shift) - 1;
  const i64 first_row = (i64)blockIdx.x * (SHORT_ROW >> shift), first = first_row * length;
  const u32 slots = (u32)min((i64)args[2] - first_row, (i64)(SHORT_ROW >> shift)) << shift;
  const Bits* elements = (const Bits*)args[0] + first;
  __shared__ Bits keys[SHORT_ROW];
  __shared__ u16 columns[SHORT_ROW];
  for (u32 slot = threadIdx.x; slot < slots; slot += THREADS) {
    const u32 column = slot & last_column;
    keys[slot] = column < length ? key_of(elements[(slot >> shift) * length + column]) : (Bits)-1;
    columns[slot] = column;
  }
  for (u32 run = 2; run <= last_column + 1; run *= 2) {
    for (u32 distance = run / 2; distance > 0; distance /= 2) {
      __syncthreads();
      for (u32 pair = threadIdx.x; pair < slots / 2; pair += THREADS) {
        // The first step of a merge compares each element with its mirror image in the run.
        const u32 low = 2 * pair - (pair & (distance - 1));
        const u32 high = low ^ (2 * distance == run ? run - 1 : distance);
        const Bits a = keys[low], b = keys[high];
        const u16 of_a = columns[low], of_b = columns[high];
        if (a < b || (a == b && of_a < of_b)) continue;
        keys[low] = b;
        keys[high] = a;
        columns[low] = of_b;
        columns[high] = of_a;
      }
    }
  }
  __syncthreads();
  for (u32 slot = threadIdx.x; slot < slots; slot += THREADS) {
    const u32 column = slot & last_column, row = (slot >> shift) * length;
    if (column >= length) continue;
    if (HAS_POSITIONS) ((i64*)args[1])[first + row + column] = columns[slot];
    else ((Bits*)args[1])[first + row + column] = elements[row + columns[slot]];
  }
)";

constinit const std::string_view count_digits_body = R"(
  constexpr int LOADS = 8;
  const i64 length = args[2];
  const u32 tiles = (length + COUNTED - 1) / COUNTED, row = blockIdx.x / tiles;
  const i64 start = (i64)(blockIdx.x - row * tiles) * COUNTED;
  const u32 valid = min(length - start, (i64)COUNTED);
  const Bits* elements = (const Bits*)args[0] + row * length + start;
  __shared__ u32 counts[PASSES][DIGITS];
  for (int pass = 0; pass < PASSES; ++pass) counts[pass][threadIdx.x] = 0;
  __syncthreads();
  for (u32 first = threadIdx.x; first < valid; first += LOADS * THREADS) {
    Bits own[LOADS];
#pragma unroll
    for (int k = 0; k < LOADS; ++k) own[k] = load_read_only(elements + min(first + k * THREADS, valid - 1));
#pragma unroll
    for (int k = 0; k < LOADS; ++k) {
      if (first + k * THREADS >= valid) break;
#pragma unroll
      for (int pass = 0; pass < PASSES; ++pass) atomicAdd(&counts[pass][digit_of(own[k], pass)], 1u);
    }
  }
  __syncthreads();
  for (int pass = 0; pass < PASSES; ++pass) {
    const u64 count = counts[pass][threadIdx.x];
    if (count != 0) atomicAdd((u64*)args[1] + ((i64)row * PASSES + pass) * DIGITS + threadIdx.x, count);
  }
)";

// A block sorts its tile by the digit in shared memory, and so writes runs of neighbours. To find
// where each run goes, it adds up the counts of the tiles before it, back to one that knows its own
// place. Tiles are handed out in the order in which blocks start, so none waits for one that has
// not.
constinit const std::string_view sort_by_digit_body = R"(
  constexpr int WARPS = THREADS / 32, ITEMS = TILE / THREADS;
  const i64 length = args[6];
  const u32 pass = args[7], warp = threadIdx.x / 32, lane = threadIdx.x % 32;
  __shared__ u32 ticket, counts[WARPS][DIGITS];
  __shared__ i64 offsets[DIGITS];
  __shared__ union { Bits elements[TILE]; Position positions[TILE]; } sorted;
  if (threadIdx.x == 0) ticket = atomicAdd((u64*)args[5] + pass, 1ull);
  for (int other = 0; other < WARPS; ++other) counts[other][threadIdx.x] = 0;
  __syncthreads();
  const u32 tile = ticket, tiles = (length + TILE - 1) / TILE, row = tile / tiles;
  const i64 start = (i64)(tile - row * tiles) * TILE, first = row * length + start;
  const u32 valid = min(length - start, (i64)TILE), own = warp * 32 * ITEMS + lane;

  // A warp takes neighbouring elements, 32 at a time. Each gets its rank among those of its digit.
  Bits items[ITEMS];
  u32 ranks[ITEMS];
#pragma unroll
  for (int k = 0; k < ITEMS; ++k) items[k] = load_read_only((const Bits*)args[0] + first + min(own + 32 * k, valid - 1));
  const auto digit_at = [&](int k) { return own + 32 * k < valid ? digit_of(items[k], pass) : DIGITS - 1; };
#pragma unroll
  for (int k = 0; k < ITEMS; ++k) {
    const u32 digit = digit_at(k);
    u32 peers = ~0u;
#pragma unroll
    for (int bit = 0; bit < 8; ++bit) {
      const bool is_set = (digit >> bit & 1) != 0;
      peers &= __ballot_sync(~0u, is_set) ^ (is_set ? 0u : ~0u);
    }
    ranks[k] = counts[warp][digit] + __popc(peers & ~(~0u << lane));
    __syncwarp();
    if (peers >> lane == 1) counts[warp][digit] = ranks[k] + 1;
    __syncwarp();
  }
  __syncthreads();

  // The top byte of a status says what it counts: this tile, or all up to it. Each pass has marks of
  // its own, which are greater than those of the earlier ones.
  const u64 of_one = (u64)(2 * pass + 1) << 56, of_all = (u64)(2 * pass + 2) << 56;
  volatile u64* status = (u64*)args[5] + PASSES + (i64)tile * DIGITS + threadIdx.x;
  u32 count = 0;
  for (int other = 0; other < WARPS; ++other) count += counts[other][threadIdx.x];
  if (start > 0) *status = of_one | count;
  const u32 in_tile = sum_before(count);
  for (u32 other = 0, next = in_tile; other < WARPS; ++other) {
    const u32 of_warp = counts[other][threadIdx.x];
    counts[other][threadIdx.x] = next;
    next += of_warp;
  }
  __syncthreads();
#pragma unroll
  for (int k = 0; k < ITEMS; ++k) sorted.elements[ranks[k] += counts[warp][digit_at(k)]] = items[k];

  u64 before = 0;
  if (start == 0) {
    before = sum_before(((const u64*)args[4])[((i64)row * PASSES + pass) * DIGITS + threadIdx.x]);
  } else {
    u64 word = 0;
    for (volatile u64* earlier = status - DIGITS; word < of_all; earlier -= DIGITS) {
      do word = *earlier; while (word < of_one);
      before += word << 8 >> 8;
    }
  }
  *status = of_all | (before + count);
  offsets[threadIdx.x] = row * length + before - in_tile;
  __syncthreads();

  const bool is_last = pass == PASSES - 1;
  u32 digits[ITEMS];
#pragma unroll
  for (int k = 0; k < ITEMS; ++k) {
    const u32 i = threadIdx.x + k * THREADS;
    const Bits item = sorted.elements[i];
    digits[k] = digit_of(item, pass);
    if (i < valid && !(HAS_POSITIONS && is_last)) ((Bits*)args[1])[offsets[digits[k]] + i] = item;
  }
  if (!HAS_POSITIONS) return;

  Position positions[ITEMS];
#pragma unroll
  for (int k = 0; k < ITEMS; ++k) {
    const u32 i = min(own + 32 * k, valid - 1);
    positions[k] = pass == 0 ? start + i : load_read_only((const Position*)args[2] + first + i);
  }
  __syncthreads();
#pragma unroll
  for (int k = 0; k < ITEMS; ++k) sorted.positions[ranks[k]] = positions[k];
  __syncthreads();
#pragma unroll
  for (int k = 0; k < ITEMS; ++k) {
    const u32 i = threadIdx.x + k * THREADS;
    if (i >= valid) break;
    if (is_last) ((i64*)args[3])[offsets[digits[k]] + i] = sorted.positions[i];
    else ((Position*)args[3])[offsets[digits[k]] + i] = sorted.positions[i];
  }
)";

// The counts of the earlier passes tell each block the first digits of the key at each rank. It
// counts the next digit of the elements that begin with those.
constinit const std::string_view select_by_digit_body = R"(
  constexpr int LOADS = 8;
  const i64 length = args[3];
  const u32 ranks = args[4], pass = args[7];
  const u32 tiles = pass < PASSES ? (length + COUNTED - 1) / COUNTED : 1, row = blockIdx.x / tiles;
  u64* totals = (u64*)args[6] + (i64)row * ranks * PASSES * DIGITS + threadIdx.x;
  __shared__ u64 prefixes[RANKS], places[RANKS];
  __shared__ u32 counts[RANKS][DIGITS];
  if (threadIdx.x < ranks) {
    prefixes[threadIdx.x] = 0;
    places[threadIdx.x] = ((const i64*)args[1])[row * args[5] + threadIdx.x];
  }
  for (u32 rank = 0; rank < ranks; ++rank) {
    counts[rank][threadIdx.x] = 0;
    for (u32 earlier = 0; earlier < pass; ++earlier) {
      __syncthreads();
      const u64 place = places[rank], count = totals[(rank * PASSES + earlier) * DIGITS];
      const u64 before = sum_before(count);
      if (place - before >= count) continue;
      prefixes[rank] = prefixes[rank] << 8 | threadIdx.x;
      places[rank] = place - before;
    }
  }
  __syncthreads();
  if (pass == PASSES) {
    if (threadIdx.x < ranks) ((Bits*)args[2])[(i64)row * ranks + threadIdx.x] = bits_of(prefixes[threadIdx.x]);
    return;
  }

  const i64 start = (i64)(blockIdx.x - row * tiles) * COUNTED;
  const u32 valid = min(length - start, (i64)COUNTED), shift = 8 * (PASSES - 1 - pass);
  const Bits* elements = (const Bits*)args[0] + row * length + start;
  for (u32 first = threadIdx.x; first < valid; first += LOADS * THREADS) {
    Bits own[LOADS];
#pragma unroll
    for (int k = 0; k < LOADS; ++k) own[k] = key_of(load_read_only(elements + min(first + k * THREADS, valid - 1))) >> shift;
    for (u32 rank = 0; rank < ranks; ++rank) {
      const Bits prefix = prefixes[rank];
#pragma unroll
      for (int k = 0; k < LOADS; ++k) {
        if (first + k * THREADS < valid && own[k] >> 8 == prefix) atomicAdd(&counts[rank][own[k] & 255], 1u);
      }
    }
  }
  __syncthreads();
  for (u32 rank = 0; rank < ranks; ++rank) {
    const u64 count = counts[rank][threadIdx.x];
    if (count != 0) atomicAdd(totals + (rank * PASSES + pass) * DIGITS, count);
  }
)";

constinit const std::string_view pick_ranks_body = R"(
  const u64 own = (u64)blockIdx.x * THREADS + threadIdx.x, row = own / args[4];
  if (row >= args[6]) return;
  const i64 rank = ((const i64*)args[1])[row * args[5] + own % args[4]];
  ((Bits*)args[2])[own] = ((const Bits*)args[0])[row * args[3] + rank];
)";

}  // namespace onepass::detail::inline codegen
