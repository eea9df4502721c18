using u64 = unsigned long long;

extern "C" __global__ void twice(const float4* in, float4* out, int n) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
    const float4 v = __ldg(in + i);
    out[i] = {2 * v.x, 2 * v.y, 2 * v.z, 2 * v.w};
  }
}

extern "C" __global__ void fill(int* out, int stride, int value) {
  out[(blockIdx.x * blockDim.x + threadIdx.x) * stride] = value;
}

struct Table {
  short values[2000];  // NVRTC 12.0 allows only 4,096 bytes of parameters.
};

__device__ __noinline__ int pick(const short* values, int i) { return values[i]; }

extern "C" __global__ void look_up(const __grid_constant__ Table table, int* out) {
  const int i = threadIdx.x * 30;
  out[threadIdx.x] = table.values[i] + pick(table.values, i + 1);
}

extern "C" __global__ void sort_locally(const int* in, int* out, int n) {
  int items[16];
  for (int i = 0; i < n; ++i) {
    const int item = in[threadIdx.x * n + i];
    int at = i;
    for (; at > 0 && items[at - 1] > item; --at) items[at] = items[at - 1];
    items[at] = item;
  }
  for (int i = 0; i < n; ++i) out[threadIdx.x * n + i] = items[i];
}

extern "C" __global__ void sum(const int* in, int* total) {
  extern __shared__ int partial[];
  int value = in[blockIdx.x * blockDim.x + threadIdx.x];
  if (value % 3 == 0) value = pick(reinterpret_cast<const short*>(in), 2 * value);
  for (int step = 16; step > 0; step /= 2) value += __shfl_down_sync(~0U, value, step);
  if (threadIdx.x % 32 == 0) partial[threadIdx.x / 32] = value;
  for (int step = blockDim.x / 64; step > 0; step /= 2) {
    __syncthreads();
    if (threadIdx.x < step) partial[threadIdx.x] += partial[threadIdx.x + step];
  }
  if (threadIdx.x == 0) atomicAdd(total, partial[0]);
}

extern "C" __global__ void vote(unsigned* out) {
  const unsigned t = threadIdx.x;
  const unsigned warp[] = {__ballot_sync(~0U, t % 2),         unsigned(__any_sync(~0U, t == 40)),
                           unsigned(__all_sync(~0U, t < 40)), __shfl_xor_sync(~0U, t, 1),
                           __shfl_up_sync(~0U, t, 2, 8),      __shfl_sync(~0U, t, 5)};
  if (t >= 50) return;
  const int block[] = {__syncthreads_count(t % 5 == 0), __syncthreads_or(t == 49),
                       __syncthreads_and(t < 49)};
  if (t != 11) return;
  for (int i = 0; i < 6; ++i) out[i] = warp[i];
  for (int i = 0; i < 3; ++i) out[6 + i] = block[i];
}

extern "C" __global__ void match(unsigned* out) {
  const unsigned t = threadIdx.x;
  if (t % 32 >= 20) return;
  int are_equal;
  if (t % 2 == 0) {
    asm volatile("match.all.sync.b32 %0, %1, -1; // even" : "=r"(out[t]) : "r"(0));
  } else {
    out[t] = __match_all_sync(~0U, t / 50, &are_equal);
    out[t] += are_equal;
  }
}

extern "C" __global__ void pass_within_warp(int* out) {
  __shared__ int slots[32];
  slots[threadIdx.x] = threadIdx.x;
  __syncwarp();
  out[threadIdx.x] = slots[threadIdx.x ^ 1];
}

// NVRTC reads the three floats with one 16-byte load.
extern "C" __global__ void sum_of_three(float* out) {
  __shared__ __align__(16) float terms[3];
  if (threadIdx.x < 3) terms[threadIdx.x] = threadIdx.x + 1;
  __syncthreads();
  out[threadIdx.x] = terms[0] + terms[1] + terms[2];
}

struct Tally {
  double real;
  u64 wide;
  float single;
  int lowest, highest, lock, guarded;
  unsigned short narrow;
};

extern "C" __global__ void tally(Tally* all) {
  __shared__ int highest;
  const int t = blockIdx.x * blockDim.x + threadIdx.x;
  if (threadIdx.x == 0) highest = 0;
  __syncthreads();
  atomicMax(&highest, t);
  atomicAdd(&all->real, 0.5);
  atomicAdd(&all->wide, 1ULL << 32);
  atomicAdd(&all->single, 1.0F);
  atomicMin(&all->lowest, -t);
  unsigned short seen;
  do {
    seen = *static_cast<volatile unsigned short*>(&all->narrow);
  } while (atomicCAS(&all->narrow, seen, static_cast<unsigned short>(seen + 1)) != seen);
  while (atomicCAS(&all->lock, 0, 1) != 0) {
  }
  *static_cast<volatile int*>(&all->guarded) += 1;
  __threadfence();
  atomicExch(&all->lock, 0);
  __syncthreads();
  if (threadIdx.x == 0) atomicMax(&all->highest, highest);
}

extern "C" __global__ void greet(double x) {
  printf("%s %3d %lld %.2f %c 100%%\n", "thread", threadIdx.x, -1LL << 40, x, 'z');
}

extern "C" __global__ void last_writer(int* out) { *out = blockIdx.x * blockDim.x + threadIdx.x; }
