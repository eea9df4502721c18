// Writing a PNG file, for the examples that draw.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <onepass/array.hpp>
#include <string>

/// Red, green and blue, each clipped to [0, 1].
using Colour = std::array<double, 3>;

/// `colours` has a row for each line of the picture, and red, green and blue as its last axis.
void write_png(const std::string& path, const onepass::Array<float>& colours);

/// `pixels` has a row for each line of the picture, and `palette` says what its values look like.
void write_png(const std::string& path, const onepass::Array<std::uint8_t>& pixels,
               const std::function<Colour(int value)>& palette);
