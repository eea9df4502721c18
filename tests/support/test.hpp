// What every test includes. It is precompiled.
#pragma once

#include <doctest/doctest.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <numeric>
#include <onepass/onepass.hpp>
#include <sstream>
#include <string>
#include <vector>

#include "support/compare.hpp"
#include "support/values.hpp"
#include "support/work.hpp"

namespace onepass::test {

/// `TEST_CASE("..." * sweep)` marks a case that goes through many types or shapes, and so spends a
/// second or more in NVRTC. On cuda it runs with the slow tests; its suite needs the option SWEEPS.
inline const doctest::test_suite sweep("sweeps");

}  // namespace onepass::test

/// The expression throws this type of error, with `text` somewhere in its message.
#define CHECK_RAISES(Type, text, ...) \
  CHECK_THROWS_WITH_AS(static_cast<void>(__VA_ARGS__), doctest::Contains(text), Type)
