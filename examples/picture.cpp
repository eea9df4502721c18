#include "picture.hpp"

#include <fmt/format.h>
#include <png.h>

#include <algorithm>
#include <stdexcept>
#include <vector>

void write_png(const std::string& path, const onepass::Array<std::uint8_t>& pixels,
               const std::function<Colour(int value)>& palette) {
  constexpr int values = 256;
  std::vector<std::uint8_t> colours;
  for (int value = 0; value < values; ++value) {
    for (const double level : palette(value)) {
      colours.push_back(static_cast<std::uint8_t>(255 * std::clamp(level, 0.0, 1.0)));
    }
  }

  png_image png{};
  png.version = PNG_IMAGE_VERSION;
  png.height = pixels.shape()[0];
  png.width = pixels.shape()[1];
  png.format = PNG_FORMAT_RGB_COLORMAP;
  png.colormap_entries = values;
  const std::vector<std::uint8_t> rows = pixels.to_vector();
  if (png_image_write_to_file(&png, path.c_str(), 0, rows.data(), 0, colours.data()) == 0) {
    throw std::runtime_error(fmt::format("cannot write '{}': {}", path, png.message));
  }
  fmt::print("Wrote {} x {} pixels to {}\n", png.width, png.height, path);
}
