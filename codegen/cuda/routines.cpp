#include "codegen/cuda/routines.hpp"

#include "codegen/cuda/prelude.hpp"
#include "codegen/cuda/sort_source.hpp"

namespace onepass::detail::inline codegen {
namespace {

// A warp takes 1,024 neighbouring bytes, and each of its threads keeps the bits of 32 of them.
constexpr std::string_view pack_mask_body = R"(
  const u8* mask = (const u8*)args[0];
  const i64 size = args[3], word = (i64)blockIdx.x * THREADS + threadIdx.x;
  const u32 lane = threadIdx.x % 32;
  u8 bytes[32];
#pragma unroll
  for (int k = 0; k < 32; ++k) bytes[k] = load_read_only(mask + min((word - lane + k) * 32 + lane, size - 1));
  u32 bits = 0;
#pragma unroll
  for (int k = 0; k < 32; ++k) {
    const u32 votes = __ballot_sync(~0u, bytes[k] != 0);
    if (lane == k) bits = votes;
  }
  const i64 left = size - word * 32;
  if (left < 32) bits = left > 0 ? bits & ~(~0u << left) : 0;
  u32* words = (u32*)args[1];
  words[word] = bits;
  const u32 count = sum_before<u32>(__popc(bits)) + __popc(bits);
  if (threadIdx.x != THREADS - 1) return;
  words[(i64)gridDim.x * THREADS + blockIdx.x] = count;
  atomicAdd((u64*)args[2], (u64)count);
  atomicAdd((u64*)args[2] + 1 + blockIdx.x / THREADS, (u64)count);
)";

constexpr std::string_view list_positions_body = R"(
  const u32* words = (const u32*)args[0];
  const i64 word = (i64)blockIdx.x * THREADS + threadIdx.x;
  const u32 bits = words[word], lane = threadIdx.x % 32, group = blockIdx.x / THREADS;
  const u32 tile = group * THREADS + threadIdx.x;
  u64 earlier = tile < blockIdx.x ? words[(i64)gridDim.x * THREADS + tile] : 0;
  for (u32 other = threadIdx.x; other < group; other += THREADS) earlier += ((const u64*)args[1])[1 + other];
  __shared__ u64 first;
  earlier += sum_before(earlier);
  if (threadIdx.x == THREADS - 1) first = earlier;
  const u32 in_tile = sum_before<u32>(__popc(bits));
  i64* positions = (i64*)args[2] + first;
  for (u32 k = 0; k < 32; ++k) {
    const u32 set = __shfl_sync(~0u, bits, k), place = __shfl_sync(~0u, in_tile, k);
    if ((set >> lane & 1) != 0) positions[place + __popc(set & ~(~0u << lane))] = (word - lane + k) * 32 + lane;
  }
)";

constexpr std::string_view chore_body = R"(
  enum { COPY, CLEAR, SET_COUNTERS };
  const u64 chore = args[0], bytes = args[2], from = args[3];
  const u64 own = (u64)blockIdx.x * THREADS + threadIdx.x, all = (u64)gridDim.x * THREADS;
  if (chore != COPY && chore != CLEAR) {
    i64* counters = (i64*)args[1];
    for (u64 i = own; i < bytes / 8; i += all) {
      if (chore == SET_COUNTERS) counters[i] = from + i;
      else counters[i] += bytes / 8;
    }
    return;
  }
  const u64 packs = (args[1] | from) % 16 == 0 ? bytes / 16 : 0;
  for (u64 i = own; i < packs; i += all) ((uint4*)args[1])[i] = chore == COPY ? ((const uint4*)from)[i] : uint4{};
  for (u64 i = 16 * packs + own; i < bytes; i += all) ((u8*)args[1])[i] = chore == COPY ? ((const u8*)from)[i] : 0;
)";

constexpr std::string_view test_condition_declarations = R"(
extern "C" __device__ __attribute__((cudart_builtin)) void cudaGraphSetConditional(u64 handle, u32 value);
)";

constexpr std::string_view test_condition_body = R"(
  bool goes_on;
  if (args[0] != 0) goes_on = *(const u8*)args[0] != 0;
  else goes_on = *(const i64*)args[1] < (args[2] != 0 ? *(const i64*)args[2] : (i64)args[3]);
  if (head.faults.claim != nullptr && *head.faults.claim != 0) goes_on = false;
  cudaGraphSetConditional(head.words[0], goes_on);
)";

struct Text {
  std::string_view name;
  const std::string_view* body;
};

/// By `Routine::Kind`.
constexpr std::array texts{Text{"sort short rows", &sort_short_rows_body},
                           Text{"count digits", &count_digits_body},
                           Text{"sort by a digit", &sort_by_digit_body},
                           Text{"select by a digit", &select_by_digit_body},
                           Text{"pick ranks", &pick_ranks_body},
                           Text{"pack a mask", &pack_mask_body},
                           Text{"list positions", &list_positions_body},
                           Text{"copy, clear or count", &chore_body},
                           Text{"test a condition", &test_condition_body}};

}  // namespace

std::string_view name_of(const Routine& routine) {
  return texts.at(static_cast<std::size_t>(routine.kind)).name;
}

CudaSource cuda_source(const Routine& routine) {
  const std::string declarations =
      routine.kind <= Routine::Kind::pick_ranks       ? sort_declarations(routine)
      : routine.kind == Routine::Kind::test_condition ? std::string(test_condition_declarations)
                                                      : "";
  const std::string code =
      fmt::format(R"(
constexpr int THREADS = {};
struct Table {{ u64 words[{}]; }};
{}
extern "C" __global__ void __launch_bounds__(THREADS)
{}(const __grid_constant__ Head head, const __grid_constant__ Table table) {{
  const u64* args = table.words;{}}}
)",
                  Routine::threads, Routine::table_words, declarations, cuda_entry_name,
                  *texts.at(static_cast<std::size_t>(routine.kind)).body);
  return {cuda_prelude(code) + code};
}

}  // namespace onepass::detail::inline codegen
