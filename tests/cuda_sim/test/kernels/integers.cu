#define DEVICE __device__
#include "integers.inc"

using u64 = unsigned long long;

extern "C" __global__ void mix_all(const u64* a, const u64* b, u64* out, int n) {
  for (int i = threadIdx.x; i < n; i += blockDim.x) out[i] = mix(a[i], b[i], i);
}

extern "C" __global__ void bits(u64 x, float huge, uchar4 bytes, u64* out) {
  out[0] = __popcll(x);
  out[1] = __clzll(x);
  out[2] = __ffsll(x);
  out[3] = __brevll(x);
  out[4] = __byte_perm(x, x >> 32, 0x4501);
  out[5] = __umul64hi(x, x);
  out[6] = __float2int_rz(huge);
  out[7] = __float2uint_rz(-huge);
  *reinterpret_cast<uchar4*>(out + 8) = {bytes.w, bytes.z, bytes.y, bytes.x};
}

extern "C" __global__ void dot_products(int a, int b, int* out) {
  out[0] = __dp4a(a, b, 1000);
  out[1] = __dp4a(unsigned(a), unsigned(b), 1000U);
  out[2] = __dp2a_lo(a, b, 1000);
  out[3] = __dp2a_hi(unsigned(a), unsigned(b), 1000U);
}
