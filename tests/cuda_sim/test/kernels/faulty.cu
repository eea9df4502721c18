// Each kernel goes wrong with 64 threads and 64 ints; `increment` only if those are unreadable.
#define KERNEL(name) extern "C" __global__ void name(int* data, int one)

KERNEL(overrun) { data[threadIdx.x + one] = 0; }
KERNEL(null_pointer) { *reinterpret_cast<int*>(8LL * one) = 0; }
KERNEL(misaligned) { reinterpret_cast<int4*>(data + one)[0] = {1, 2, 3, one}; }
KERNEL(increment) { data[threadIdx.x] += one; }
KERNEL(trapping) { __trap(); }

KERNEL(overwrite_read_only) { data[threadIdx.x] = __ldg(data + threadIdx.x) + one; }

KERNEL(shared_overrun) {
  __shared__ int slots[64];
  slots[threadIdx.x + one] = one;
  __syncthreads();
  data[threadIdx.x] = slots[threadIdx.x];
}

KERNEL(shared_unwritten) {
  __shared__ int slots[64];
  if (threadIdx.x >= one) slots[threadIdx.x] = one;
  __syncthreads();
  data[threadIdx.x] = slots[63 - threadIdx.x];
}

KERNEL(local_unwritten) {
  int items[32];
  for (int i = 0; i < 8 * one; ++i) items[i] = data[i];
  data[threadIdx.x] = items[9 * one];
}

KERNEL(read_after_write) {
  __shared__ int slots[64];
  slots[threadIdx.x] = one;
  data[threadIdx.x] = slots[threadIdx.x ^ one];
}

KERNEL(reader_without_fence) {
  __shared__ int slots[64], count;
  if (threadIdx.x == 0) count = 0;
  __syncthreads();
  slots[threadIdx.x] = one;
  __threadfence_block();
  if (atomicAdd(&count, 1) == 63) data[0] = slots[threadIdx.x ^ one];
}

KERNEL(write_after_read) {
  __shared__ int slots[64];
  slots[threadIdx.x] = one;
  __syncthreads();
  slots[threadIdx.x] = slots[threadIdx.x ^ one] + 1;
  __syncthreads();
  data[threadIdx.x] = slots[63 - threadIdx.x];
}

KERNEL(divergent_barrier) {
  if (threadIdx.x < 8 * one) {
    data[threadIdx.x] = __syncthreads_count(data[threadIdx.x]);
  } else {
    __syncthreads();
  }
}

// Threads may enter this barrier from different places, but not some to reduce and some not to.
KERNEL(mixed_barriers) {
  if (threadIdx.x < 8 * one) {
    asm volatile("{ .reg .pred p; setp.eq.u32 p, 0, 0; barrier.red.or.pred p, 0, p; }");
  } else {
    asm volatile("barrier.sync 0;");
  }
}

KERNEL(divergent_aligned_barrier) {
  if (threadIdx.x < 8 * one) {
    asm volatile("bar.sync 0;  // The comment keeps the two apart.");
  } else {
    asm volatile("bar.sync 0;");
  }
}

KERNEL(shuffle_from_absent_lane) {
  if (threadIdx.x < 20 * one) data[threadIdx.x] = __shfl_down_sync(~0U, threadIdx.x, 8);
}

KERNEL(shuffle_outside_mask) { data[threadIdx.x] = __shfl_sync(0xFFFF * one, threadIdx.x, 0); }

KERNEL(wait_forever) {
  while (*static_cast<volatile int*>(data) != one) {
  }
}
