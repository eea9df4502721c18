#include "bench/programs/loops.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <memory>
#include <utility>

namespace onepass::bench::peer {
namespace {

using std::int64_t;

/// Hands out the same memory in each call, so that the loops pay for no page faults.
class Scratch {
 public:
  static constexpr std::size_t capacity = 128 << 20;

  explicit Scratch(std::byte* memory) : free_(memory, capacity) {}

  template <class T>
  T* take(int64_t count) {
    // Staggered, or the arrays would compete for the same cache sets.
    const std::size_t size = (count * sizeof(T) / cache_line + 17) * cache_line;
    if (size > free_.size()) throw std::bad_alloc();
    return reinterpret_cast<T*>(std::exchange(free_, free_.subspan(size)).data());
  }

  template <class T>
  T* copy(const Operand& operand) {
    T* values = take<T>(operand.size);
    const T* from = operand.as<T>();
#pragma omp parallel for simd
    for (int64_t i = 0; i < operand.size; ++i) values[i] = from[i];
    return values;
  }

 private:
  std::span<std::byte> free_;
};

void jacobi(const Operands& in, Scratch scratch, const Deliver& deliver) {
  const int64_t n = in[0].shape[0];
  double* a = scratch.copy<double>(in[0]);
  double* next = scratch.copy<double>(in[0]);
  for (int step = 0; step < jacobi_steps; ++step, std::swap(a, next)) {
#pragma omp parallel for firstprivate(a, next)
    for (int64_t y = 1; y < n - 1; ++y) {
#pragma omp simd
      for (int64_t i = y * n + 1; i < y * n + n - 1; ++i) {
        next[i] = 0.2 * (a[i] + a[i - n] + a[i + n] + a[i - 1] + a[i + 1]);
      }
    }
  }
  deliver({bytes(a, n * n)});
}

void maxwell(const Operands& in, Scratch scratch, const Deliver& deliver) {
  const int64_t n = in[0].shape[0];
  double* ex = scratch.copy<double>(in[0]);
  double* ey = scratch.copy<double>(in[1]);
  double* hz = scratch.copy<double>(in[2]);
#pragma omp parallel
  for (int step = 0; step < maxwell_steps; ++step) {
#pragma omp for
    for (int64_t y = 0; y < n; ++y) {
      if (y == 0) {
        std::fill_n(ey, n, step);
      } else {
#pragma omp simd
        for (int64_t i = y * n; i < y * n + n; ++i) ey[i] -= 0.5 * (hz[i] - hz[i - n]);
      }
#pragma omp simd
      for (int64_t i = y * n + 1; i < y * n + n; ++i) ex[i] -= 0.5 * (hz[i] - hz[i - 1]);
    }
#pragma omp for
    for (int64_t y = 0; y < n - 1; ++y) {
#pragma omp simd
      for (int64_t i = y * n; i < y * n + n - 1; ++i) {
        hz[i] -= 0.7 * (ex[i + 1] - ex[i] + ey[i + n] - ey[i]);
      }
    }
  }
  deliver({bytes(ex, n * n), bytes(ey, n * n), bytes(hz, n * n)});
}

void poisson(const Operands& in, Scratch scratch, const Deliver& deliver) {
  const int64_t n = in[0].shape[0];
  const double* source = in[1].as<double>();
  const std::array grids{scratch.copy<double>(in[0]), scratch.take<double>(n * n)};
#pragma omp parallel
  for (int step = 0; step < poisson_steps; ++step) {
    const double* p = grids[step % 2];
    double* next = grids[1 - step % 2];
#pragma omp for
    for (int64_t y = 1; y < n - 1; ++y) {
#pragma omp simd
      for (int64_t i = y * n + 1; i < y * n + n - 1; ++i) {
        next[i] =
            0.25 * (p[i - n] + p[i + n] + p[i - 1] + p[i + 1] - spacing * spacing * source[i]);
      }
      double* row = next + y * n;
      row[0] = row[1];
      row[n - 1] = row[n - 2];
      if (y == 1) std::copy_n(row, n, next);
      if (y == n - 2) std::fill_n(row + n, n, 0);
    }
  }
  deliver({bytes(grids[poisson_steps % 2], n * n)});
}

void life(const Operands& in, Scratch scratch, const Deliver& deliver) {
  const int64_t n = in[0].shape[0];
  auto* cells = scratch.copy<std::uint8_t>(in[0]);
  auto* next = scratch.take<std::uint8_t>(n * n);
  for (int step = 0; step < life_steps; ++step, std::swap(cells, next)) {
#pragma omp parallel for firstprivate(cells, next, n)
    for (int64_t y = 0; y < n; ++y) {
      const std::uint8_t* up = cells + (y + n - 1) % n * n;
      const std::uint8_t* row = cells + y * n;
      const std::uint8_t* down = cells + (y + 1) % n * n;
      const auto lives = [=](int64_t left, int64_t x, int64_t right) {
        const std::uint8_t count = up[left] + up[x] + up[right] + row[left] + row[right] +
                                   down[left] + down[x] + down[right];
        return (count | row[x]) == 3;
      };
      std::uint8_t* out = next + y * n;
      out[0] = lives(n - 1, 0, 1);
#pragma omp simd
      for (int64_t x = 1; x < n - 1; ++x) out[x] = lives(x - 1, x, x + 1);
      out[n - 1] = lives(n - 2, n - 1, 0);
    }
  }
  deliver({bytes(cells, n * n)});
}

/// Each thread takes blocks through all steps. One oscillator at a time would wait on latency.
void orbits(const Operands& in, Scratch scratch, const Deliver& deliver) {
  constexpr int64_t block = 128;
  constexpr double h = time_step;
  const int64_t n = in[0].size;
  double* xs = scratch.copy<double>(in[0]);
  double* vs = scratch.copy<double>(in[1]);
  const double* mu = in[2].as<double>();
#pragma omp parallel for
  for (int64_t first = 0; first < n; first += block) {
    const int64_t end = std::min(first + block, n);
    for (int step = 0; step < orbit_steps; ++step) {
#pragma omp simd
      for (int64_t i = first; i < end; ++i) {
        const auto force = [m = mu[i]](double x, double v) { return m * (1 - x * x) * v - x; };
        const double x = xs[i], v = vs[i], a = force(x, v);
        const double v2 = v + h / 2 * a, a2 = force(x + h / 2 * v, v2);
        const double v3 = v + h / 2 * a2, a3 = force(x + h / 2 * v2, v3);
        const double v4 = v + h * a3, a4 = force(x + h * v3, v4);
        xs[i] = x + h / 6 * (v + 2 * v2 + 2 * v3 + v4);
        vs[i] = v + h / 6 * (a + 2 * a2 + 2 * a3 + a4);
      }
    }
  }
  deliver({bytes(xs, n), bytes(vs, n)});
}

/// Each thread keeps its columns from row to row, so none waits for another.
void thomas(const Operands& in, Scratch scratch, const Deliver& deliver) {
  const int64_t rows = in[0].shape[0], n = in[0].shape[1];
  const double *lower = in[0].as<double>(), *diagonal = in[1].as<double>();
  const double *upper = in[2].as<double>(), *right = in[3].as<double>();
  double* c = scratch.take<double>(rows * n);
  double* x = scratch.take<double>(rows * n);
#pragma omp parallel
  {
#pragma omp for simd schedule(static) nowait
    for (int64_t i = 0; i < n; ++i) {
      c[i] = upper[i] / diagonal[i];
      x[i] = right[i] / diagonal[i];
    }
    for (int64_t y = 1; y < rows; ++y) {
#pragma omp for simd schedule(static) nowait
      for (int64_t i = y * n; i < y * n + n; ++i) {
        const double scale = 1 / (diagonal[i] - lower[i] * c[i - n]);
        c[i] = upper[i] * scale;
        x[i] = (right[i] - lower[i] * x[i - n]) * scale;
      }
    }
    for (int64_t y = rows - 2; y >= 0; --y) {
#pragma omp for simd schedule(static) nowait
      for (int64_t i = y * n; i < y * n + n; ++i) x[i] -= c[i] * x[i + n];
    }
  }
  deliver({bytes(x, rows * n)});
}

void gradient(const Operands& in, Scratch scratch, const Deliver& deliver) {
  const int64_t n = in[0].shape[0];
  double* r = scratch.copy<double>(in[0]);
  double* p = scratch.copy<double>(in[0]);
  double* x = scratch.take<double>(n * n);
  double* ap = scratch.take<double>(n * n);
  double norm = 0;
#pragma omp parallel for simd reduction(+ : norm)
  for (int64_t i = 0; i < n * n; ++i) {
    x[i] = ap[i] = 0;
    norm += r[i] * r[i];
  }
  for (int step = 0; step < gradient_steps; ++step) {
    double curvature = 0;
#pragma omp parallel for reduction(+ : curvature)
    for (int64_t y = 1; y < n - 1; ++y) {
#pragma omp simd reduction(+ : curvature)
      for (int64_t i = y * n + 1; i < y * n + n - 1; ++i) {
        ap[i] = 4 * p[i] - p[i - n] - p[i + n] - p[i - 1] - p[i + 1];
        curvature += p[i] * ap[i];
      }
    }
    const double alpha = norm / curvature;
    const double last_norm = std::exchange(norm, 0);
#pragma omp parallel for simd reduction(+ : norm)
    for (int64_t i = 0; i < n * n; ++i) {
      r[i] -= alpha * ap[i];
      norm += r[i] * r[i];
    }
    const double beta = norm / last_norm;
#pragma omp parallel for simd
    for (int64_t i = 0; i < n * n; ++i) {
      x[i] += alpha * p[i];
      p[i] = r[i] + beta * p[i];
    }
  }
  deliver({bytes(x, n * n)});
}

void haversine(const Operands& in, Scratch scratch, const Deliver& deliver) {
  const int64_t n = in[0].size;
  const double *lat1 = in[0].as<double>(), *lon1 = in[1].as<double>();
  const double *lat2 = in[2].as<double>(), *lon2 = in[3].as<double>();
  double* distances = scratch.take<double>(n);
#pragma omp parallel for simd
  for (int64_t i = 0; i < n; ++i) {
    const double a =
        std::pow(std::sin((lat2[i] - lat1[i]) / 2), 2) +
        std::cos(lat1[i]) * std::cos(lat2[i]) * std::pow(std::sin((lon2[i] - lon1[i]) / 2), 2);
    distances[i] = 2 * earth_radius * std::atan2(std::sqrt(a), std::sqrt(1 - a));
  }
  deliver({bytes(distances, n)});
}

/// The coordinates are split first, so that the inner loop loads whole vectors.
void gravity(const Operands& in, Scratch scratch, const Deliver& deliver) {
  const int64_t n = in[1].size;
  const double *positions = in[0].as<double>(), *masses = in[1].as<double>();
  double *x = scratch.take<double>(n), *y = scratch.take<double>(n), *z = scratch.take<double>(n);
  for (int64_t i = 0; i < n; ++i) {
    x[i] = positions[3 * i];
    y[i] = positions[3 * i + 1];
    z[i] = positions[3 * i + 2];
  }
  auto* accelerations = scratch.take<std::array<double, 3>>(n);
#pragma omp parallel for
  for (int64_t i = 0; i < n; ++i) {
    double ax = 0, ay = 0, az = 0;
#pragma omp simd reduction(+ : ax, ay, az)
    for (int64_t j = 0; j < n; ++j) {
      const double dx = x[j] - x[i], dy = y[j] - y[i], dz = z[j] - z[i];
      const double r2 = dx * dx + dy * dy + dz * dz + softening;
      const double weight = masses[j] / (r2 * std::sqrt(r2));
      ax += dx * weight;
      ay += dy * weight;
      az += dz * weight;
    }
    accelerations[i] = {ax, ay, az};
  }
  deliver({bytes(accelerations, n)});
}

/// A few rows at a time share each row of `b`.
void product(const Operands& in, Scratch scratch, const Deliver& deliver) {
  constexpr int64_t block = 4;
  const int64_t n = in[0].shape[0];
  const double *a = in[0].as<double>(), *b = in[1].as<double>();
  double* c = scratch.take<double>(n * n);
#pragma omp parallel for
  for (int64_t first = 0; first < n; first += block) {
    const int64_t end = std::min(first + block, n);
    std::fill(c + first * n, c + end * n, 0);
    for (int64_t k = 0; k < n; ++k) {
      for (int64_t i = first; i < end; ++i) {
        const double factor = a[i * n + k];
#pragma omp simd
        for (int64_t j = 0; j < n; ++j) c[i * n + j] += factor * b[k * n + j];
      }
    }
  }
  deliver({bytes(c, n * n)});
}

void nearest(const Operands& in, Scratch scratch, const Deliver& deliver) {
  const int64_t n = in[0].shape[0], others = in[1].shape[0];
  const float *a = in[0].as<float>(), *b = in[1].as<float>();
  float* distances = scratch.take<float>(n);
#pragma omp parallel for
  for (int64_t i = 0; i < n; ++i) {
    float least = std::numeric_limits<float>::max();
    for (int64_t j = 0; j < others; ++j) {
      float total = 0;
      for (int64_t k = 0; k < coordinates; ++k) {
        const float d = a[i * coordinates + k] - b[j * coordinates + k];
        total += d * d;
      }
      least = std::min(least, total);
    }
    distances[i] = least;
  }
  deliver({bytes(distances, n)});
}

void convolve(const Operands& in, Scratch scratch, const Deliver& deliver) {
  using Pixel = std::array<float, channels_out>;
  constexpr int64_t run = filter_side * channels_in;
  const int64_t count = in[0].shape[0], side = in[0].shape[1], n = side - filter_side + 1;
  const float* images = in[0].as<float>();
  const Pixel* filters = in[1].as<Pixel>();
  Pixel* out = scratch.take<Pixel>(count * n * n);
#pragma omp parallel for
  for (int64_t row = 0; row < count * n; ++row) {
    const float* top = images + (row / n * side + row % n) * side * channels_in;
    for (int64_t x = 0; x < n; ++x) {
      Pixel total{};
      for (int64_t dy = 0; dy < filter_side; ++dy) {
        for (int64_t k = 0; k < run; ++k) {
          const float value = top[(dy * side + x) * channels_in + k];
#pragma omp simd
          for (int64_t c = 0; c < channels_out; ++c) total[c] += value * filters[dy * run + k][c];
        }
      }
      out[row * n + x] = total;
    }
  }
  deliver({bytes(out, count * n * n)});
}

template <auto loops>
Work with_scratch(const Operands& in) {
  const auto memory =
      std::make_shared<HugePages<std::byte>>(reserve_huge_pages<std::byte>(Scratch::capacity));
  return [&in, memory](const Deliver& deliver) { loops(in, Scratch(memory->get()), deliver); };
}

}  // namespace

Tasks program_loops() {
  return {{"jacobi", with_scratch<jacobi>},     {"maxwell", with_scratch<maxwell>},
          {"poisson", with_scratch<poisson>},   {"life", with_scratch<life>},
          {"orbits", with_scratch<orbits>},     {"thomas", with_scratch<thomas>},
          {"gradient", with_scratch<gradient>}, {"haversine", with_scratch<haversine>},
          {"gravity", with_scratch<gravity>},   {"product", with_scratch<product>},
          {"nearest", with_scratch<nearest>},   {"convolve", with_scratch<convolve>}};
}

}  // namespace onepass::bench::peer
