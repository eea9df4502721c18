#include "picture.hpp"

#include <fmt/format.h>
#include <png.h>

#include <onepass/onepass.hpp>
#include <stdexcept>
#include <vector>

void write_png(const std::string& path, const onepass::Array<float>& colours) {
  png_image png{};
  png.version = PNG_IMAGE_VERSION;
  png.height = colours.shape()[0];
  png.width = colours.shape()[1];
  png.format = PNG_FORMAT_RGB;
  const std::vector<std::uint8_t> rows = (255 * colours).astype<std::uint8_t>().to_vector();
  if (png_image_write_to_file(&png, path.c_str(), 0, rows.data(), 0, nullptr) == 0) {
    throw std::runtime_error(fmt::format("cannot write '{}': {}", path, png.message));
  }
  fmt::print("Wrote {} x {} pixels to {}\n", png.width, png.height, path);
}

void write_png(const std::string& path, const onepass::Array<std::uint8_t>& pixels,
               const std::function<Colour(int value)>& palette) {
  constexpr int values = 256;
  std::vector<float> levels;
  for (int value = 0; value < values; ++value) {
    for (const double level : palette(value)) levels.push_back(static_cast<float>(level));
  }
  write_png(path, take(onepass::Array(levels, {values, 3}), pixels, 0));
}
