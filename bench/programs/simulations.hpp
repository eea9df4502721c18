// Whole programs, written as a NumPy user would: plain loops over time, with no eval and no hint.
// Some have a second version, with `iterate`.
#pragma once

#include <onepass/array.hpp>
#include <vector>

namespace onepass::bench::simulations {

using Doubles = std::vector<Array<double>>;
using Cells = Array<std::uint8_t>;

Doubles jacobi(const Doubles& in);
Doubles maxwell(const Doubles& in);
Doubles poisson(const Doubles& in);
Doubles poisson_by_iterate(const Doubles& in);
std::vector<Cells> life(const std::vector<Cells>& in);
Doubles orbits(const Doubles& in);
Doubles orbits_by_iterate(const Doubles& in);
Doubles thomas(const Doubles& in);
Doubles thomas_by_iterate(const Doubles& in);
/// Conjugate gradients on a Laplacian. The input's border is zero.
Doubles gradient(const Doubles& in);
Doubles haversine(const Doubles& in);

}  // namespace onepass::bench::simulations
