// An input is an NPY file.
#include <onepass/npy.hpp>

#include "harness.hpp"

namespace onepass::fuzz {
namespace {

std::string written(const Array<>& array) {
  const File file;
  write_npy(file.path(), array);
  return file.bytes();
}

std::optional<Array<>> read(std::string_view bytes) {
  return attempt(bytes.size(), [&] { return read_npy(File(bytes).path()); });
}

}  // namespace

void check(std::string_view input) {
  const std::optional<Array<>> array = read(input);
  if (!array) return;
  // Only float16 grows.
  const auto bytes = static_cast<std::size_t>(array->size() * detail::size_of(array->dtype()));
  require(bytes <= 2 * input.size());

  const std::string file = written(*array);
  require((file.size() - bytes) % 64 == 0);
  require(!read(file.substr(0, file.size() - 1)));
  const Array<> again = read_npy(File(file).path());
  require(again.dtype() == array->dtype() && again.shape() == array->shape());
  // In row-major order, whichever the file had.
  require(written(again.reshape({again.size()})) == written(array->reshape({array->size()})));

  const std::string_view elements = std::string_view(file).substr(file.size() - bytes);
  const auto has = [&](std::string_view text) { return input.find(text) != input.npos; };
  if (array->dtype() == DType::bool_) {
    require(elements.find_first_not_of(std::string_view("\0\1", 2)) == elements.npos);
  } else if (!has(">") && !has("f2")) {
    require(has(elements));
  }
}

}  // namespace onepass::fuzz
