#pragma once

#include <complex>
#include <cstdint>
#include <onepass/onepass.hpp>
#include <vector>

#include "bench/workloads/picture.hpp"

namespace onepass::bench {

inline void render_kernel(View<std::uint8_t, 2> image, Expr<int> steps) {
  auto [x, y] = grid<2>();
  auto c = make_complex(-2 + x * (3.0 / image.shape(1)), -1 + y * (2.0 / image.shape(0)));
  Expr<std::complex<double>> z = 0;
  Expr<std::uint8_t> count = never_escapes;
  for_(0, steps, [&](auto i) {
    z = z * z + c;
    if_(norm(z) >= 4, [&] {
      count = i;
      break_();
    });
  });
  image(y, x) = count;
}

inline std::vector<std::uint8_t> render_reference(Picture picture) {
  std::vector<std::uint8_t> image;
  for (int y = 0; y < picture.height; ++y) {
    for (int x = 0; x < picture.width; ++x) {
      const std::complex c(-2 + x * (3.0 / picture.width), -1 + y * (2.0 / picture.height));
      std::complex<double> z = c;
      int step = 0;
      for (; step < picture.steps && std::norm(z) < 4; ++step) z = z * z + c;
      image.push_back(step < picture.steps ? step : never_escapes);
    }
  }
  return image;
}

}  // namespace onepass::bench
