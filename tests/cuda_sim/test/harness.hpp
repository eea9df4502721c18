// What the tests share: NVRTC, the driver called by name, and a context to work in.
#pragma once

#include <doctest/doctest.h>

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "control.hpp"

namespace onepass::cuda_sim::test {

using Handle = std::uint64_t;
using Address = std::uint64_t;

inline constexpr Handle null_stream = 0;

Control& control();
void* driver_symbol(const char* name);

// The arguments must have the widths that the function declares.
template <class... Args>
int call(const char* name, Args... args) {
  return reinterpret_cast<int (*)(Args...)>(driver_symbol(name))(args...);
}

template <class... Args>
void must(const char* name, Args... args) {
  const int status = call(name, args...);
  REQUIRE_MESSAGE(status == 0, control().last_fault());
}

// Calls a function whose first parameter receives its result.
template <class Result = Handle, class... Args>
Result get(const char* name, Args... args) {
  Result result{};
  must(name, &result, args...);
  return result;
}

bool fault_mentions(const std::string& text);

// A file of kernels/ as PTX in the dialect that the device gets, or as a cubin for sm_90.
const std::string& ptx_for(int device, const std::string& file);
const std::string& cubin_for(const std::string& file, bool line_info);

struct Shape {
  unsigned blocks = 1;
  unsigned threads = 64;
  unsigned shared_bytes = 0;
  Handle stream = null_stream;
};

// Makes a fresh context current, and leaves nothing behind.
class Gpu {
 public:
  explicit Gpu(int device = 0);
  Gpu(const Gpu&) = delete;
  Gpu& operator=(const Gpu&) = delete;
  ~Gpu();

  void load(const std::string& file) { load_image(ptx_for(device_, file)); }
  void load_image(const std::string& image);
  Handle module() const { return module_; }
  Handle function(const std::string& name) const {
    return get("cuModuleGetFunction", module_, name.c_str());
  }

  template <class... Args>
  int launch(const std::string& kernel, Shape shape, Args... args) const {
    std::array<void*, sizeof...(Args)> pointers{static_cast<void*>(&args)...};
    return call("cuLaunchKernel", function(kernel), shape.blocks, 1U, 1U, shape.threads, 1U, 1U,
                shape.shared_bytes, shape.stream, pointers.data(), nullptr);
  }

  // Launches and waits.
  template <class... Args>
  int run(const std::string& kernel, Shape shape, Args... args) const {
    const int status = launch(kernel, shape, args...);
    return status != 0 ? status : call("cuStreamSynchronize", shape.stream);
  }

 private:
  int device_;
  Handle module_ = 0;
};

// Runs the test once for each dialect of PTX.
template <class Test>
void in_both_dialects(const std::string& file, Test test) {
  for (const int device : {0, 1}) {
    CAPTURE(device);
    Gpu gpu(device);
    gpu.load(file);
    test(gpu);
  }
}

inline Address allocate(std::size_t bytes) { return get("cuMemAlloc_v2", bytes); }

template <class T>
Address upload(const std::vector<T>& values) {
  const std::size_t bytes = values.size() * sizeof(T);
  const Address address = allocate(bytes);
  must("cuMemcpyHtoDAsync_v2", address, values.data(), bytes, null_stream);
  must("cuStreamSynchronize", null_stream);
  return address;
}

template <class T>
std::vector<T> download(Address address, std::size_t count, Handle stream = null_stream) {
  std::vector<T> values(count);
  must("cuMemcpyDtoHAsync_v2", values.data(), address, count * sizeof(T), stream);
  return values;
}

}  // namespace onepass::cuda_sim::test
