#pragma once

#include <cstdint>

namespace onepass::bench {

// Each pixel is the step of z = z * z + c after which z has left the circle of radius 2.
inline constexpr std::uint8_t never_escapes = 255;

struct Picture {
  int height;
  int width;
  int steps;
};

}  // namespace onepass::bench
