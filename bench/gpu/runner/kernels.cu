// The grid kernels of ../cases.cpp as one would write them by hand, for CuPy to launch.

extern "C" __global__ void mandelbrot(unsigned char* image, int steps) {
  const int width = gridDim.x * blockDim.x;
  const int height = gridDim.y * blockDim.y;
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  const double c_real = -2 + x * (3.0 / width);
  const double c_imag = -1 + y * (2.0 / height);
  double real = c_real;
  double imag = c_imag;
  int step = 0;
  for (; step < steps && real * real + imag * imag < 4; ++step) {
    const double next_real = real * real - imag * imag + c_real;
    imag = 2 * real * imag + c_imag;
    real = next_real;
  }
  image[y * width + x] = step < steps ? step : 255;
}

extern "C" __global__ void histogram(const int* values, int size, int* totals) {
  __shared__ int counts[256];
  counts[threadIdx.x] = 0;
  __syncthreads();
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < size; i += gridDim.x * blockDim.x) {
    atomicAdd(&counts[values[i]], 1);
  }
  __syncthreads();
  atomicAdd(&totals[threadIdx.x], counts[threadIdx.x]);
}

extern "C" __global__ void tiled_product(const float* a, const float* b, float* c, int side) {
  constexpr int tile = 16;
  __shared__ float tile_a[tile][tile];
  __shared__ float tile_b[tile][tile];
  const int x = blockIdx.x * tile + threadIdx.x;
  const int y = blockIdx.y * tile + threadIdx.y;
  float total = 0;
  for (int first = 0; first < side; first += tile) {
    tile_a[threadIdx.y][threadIdx.x] = a[y * side + first + threadIdx.x];
    tile_b[threadIdx.y][threadIdx.x] = b[(first + threadIdx.y) * side + x];
    __syncthreads();
    for (int k = 0; k < tile; ++k) total += tile_a[threadIdx.y][k] * tile_b[k][threadIdx.x];
    __syncthreads();
  }
  c[y * side + x] = total;
}
