#pragma once

#include <optional>

#include "program.hpp"

namespace onepass::fuzz {

/// The ways to make a program simpler are numbered from 0, the boldest first. Nothing is left once
/// they run out. A result may be invalid.
std::optional<Program> simplified(Program program, int edit);

}  // namespace onepass::fuzz
