// Makes the calls that arrive on the standard input, on the default target, and writes their
// results to the standard output. client.py is the other end, and describes the format.
#include <cstdlib>
#include <iostream>

#include "calls.hpp"
#include "support/cuda_driver.hpp"

namespace onepass::test {
namespace {

template <class T>
T next() {
  T value{};
  std::cin >> value;
  return value;
}

std::vector<std::int64_t> next_integers() {
  std::vector<std::int64_t> integers(next<std::size_t>());
  for (std::int64_t& integer : integers) std::cin >> integer;
  return integers;
}

/// `std::vector<bool>` has no bytes to read or write.
template <class T>
using Stored = std::conditional_t<std::is_same_v<T, bool>, std::uint8_t, T>;

template <class T>
std::vector<T> next_elements(std::size_t count) {
  std::vector<Stored<T>> elements(count);
  std::cin.ignore().read(reinterpret_cast<char*>(elements.data()),
                         static_cast<std::streamsize>(count * sizeof(T)));
  return {elements.begin(), elements.end()};
}

Array<> next_array() {
  const DType type = type_named(next<std::string>());
  const Shape shape = next_integers();
  std::vector<Index> steps;
  for (const std::int64_t step : next_integers()) steps.emplace_back(slice({}, {}, step));
  const std::vector<std::int64_t> order = next_integers();
  return with_zero_of(type, [&]<class T>(T /*zero*/) -> Array<> {
    return Array<T>(next_elements<T>(next<std::size_t>()), shape)(steps).transpose(order);
  });
}

Argument next_argument() {
  const auto kind = next<std::string>();
  if (kind == "none") return {};
  if (kind == "word") {
    const std::vector<char> letters = next_elements<char>(next<std::size_t>());
    return std::string(letters.begin(), letters.end());
  }
  if (kind == "tuple") return next_integers();
  if (kind == "array") return next_array();
  if (kind == "list") {
    Results arrays(next<std::size_t>());
    for (Array<>& array : arrays) array = next_array();
    return arrays;
  }
  return with_zero_of(type_named(kind), []<class T>(T /*zero*/) {
    return detail::Scalar(T{next_elements<T>(1).front()});
  });
}

std::string encoded(const Array<>& array) {
  std::string text = std::string(detail::name_of(array.dtype()));
  for (const std::int64_t extent : array.shape()) text += ' ' + std::to_string(extent);
  return text + '\n' + with_zero_of(array.dtype(), [&]<class T>(T /*zero*/) {
           const std::vector<T> values = array.to_vector<T>();
           const std::vector<Stored<T>> elements(values.begin(), values.end());
           return std::string(reinterpret_cast<const char*>(elements.data()),
                              elements.size() * sizeof(T));
         });
}

std::string reply_to(const Calls::mapped_type& call, const Arguments& arguments) {
  try {
    const Results results = call(arguments);
    eval(results);
    std::string reply = "results " + std::to_string(results.size()) + '\n';
    for (const Array<>& result : results) reply += encoded(result);
    return reply;
  } catch (const Error& error) {
    const std::string message = error.what();
    return "error " + std::to_string(message.size()) + '\n' + message;
  }
}

void serve() {
  const Calls calls = all_calls();
  std::cout << "functions";
  for (const auto& [name, call] : calls) std::cout << ' ' << name;
  std::cout << '\n' << std::flush;
  for (std::string function; std::cin >> function;) {
    Arguments arguments;
    for (int count = next<int>(); count > 0; --count) {
      const auto name = next<std::string>();
      arguments[name] = next_argument();
    }
    std::cout << reply_to(calls.at(function), arguments) << std::flush;
  }
}

}  // namespace
}  // namespace onepass::test

// NOLINTNEXTLINE(bugprone-exception-escape): any other exception is a crash, which the client
// reports.
int main() {
  std::ios::sync_with_stdio(false);
  setenv("ONEPASS_CACHE_LIMIT", "0", 0);
  const char* target = std::getenv("ONEPASS_TARGET");
  if (target != nullptr && std::string_view(target).starts_with("cuda")) {
    if (const int status = onepass::test::set_up_cuda(); status != 0) return status;
  }
  onepass::test::serve();
}
