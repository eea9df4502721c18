// Needs the installed headers, the library, fmt, and errors that can be caught outside it.
#include <onepass/onepass.hpp>

using namespace onepass;

int main() {
  if (version() != fmt::format("{}.{}.{}", ONEPASS_VERSION_MAJOR, ONEPASS_VERSION_MINOR,
                               ONEPASS_VERSION_PATCH)) {
    return 1;
  }

  const auto multiply = vectorize<int(int, int)>([](auto a, auto b) { return a * b; });
  const Array<int> product = multiply(Array{1, 2, 3}, Array{4, 5, 6});
  fmt::print("onepass {}: {}\n", version(), product);
  if (product.to_vector() != std::vector{4, 10, 18}) return 1;

  try {
    eval(multiply(product, Array{1, 2}));
  } catch (const ShapeError&) {
    return 0;
  }
  return 1;
}
