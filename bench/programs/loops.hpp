// The programs as OpenMP loops. They are a peer, and without -ffast-math also the reference.
#pragma once

#include "bench/peers/serve.hpp"

namespace onepass::bench {

/// peers/programs.py has the same constants.
constexpr int jacobi_steps = 40;
constexpr int maxwell_steps = 20;
constexpr int poisson_steps = 2500;
constexpr int life_steps = 20;
constexpr int orbit_steps = 2000;
constexpr int gradient_steps = 100;
constexpr double spacing = 0.01;
constexpr double time_step = 0.01;
constexpr double earth_radius = 6371;
constexpr double softening = 0.01;

constexpr std::int64_t coordinates = 64;
constexpr std::int64_t filter_side = 3;
constexpr std::int64_t channels_in = 16;
constexpr std::int64_t channels_out = 32;

namespace peer {

Tasks program_loops();

}  // namespace peer
}  // namespace onepass::bench
