// The two ways in which a test steers the driver: the Control interface and the environment.
#include <cstdio>
#include <cstdlib>
#include <sstream>

#include "driver/driver.hpp"

namespace onepass::cuda_sim {
namespace {

// A misspelt name would make a test pass for the wrong reason.
std::string exported_name(std::string_view function) {
  std::string name(function);
  Dl_info self{};
  dladdr(reinterpret_cast<void*>(&exported_name), &self);
  if (dlsym(dlopen(self.dli_fname, RTLD_NOW | RTLD_NOLOAD), name.c_str()) == nullptr) {
    throw std::out_of_range("the stand-in driver has no function " + name);
  }
  return name;
}

// Gives `read` the variable's fields, if it is set, and ends the process if they are malformed.
template <class Read>
void read_variable(const char* name, Read read) {
  const char* value = std::getenv(name);
  if (value == nullptr || *value == '\0') return;
  std::string text = value;
  for (char& c : text) c = c == '.' || c == ',' || c == ':' ? ' ' : c;
  std::istringstream fields(text);
  read(fields);
  if (fields.fail() || !fields.eof()) {
    std::fprintf(stderr, "cuda_sim: cannot understand %s=%s\n", name, value);
    std::abort();
  }
}

class DriverControl final : public Control {
 public:
  Counters counters() override {
    const std::scoped_lock lock(driver_.mutex);
    Counters result = driver_.counters;
    result.live_modules = driver_.modules.size();
    return result;
  }

  std::uint64_t calls(std::string_view function) override {
    const std::string name = exported_name(function);
    const std::scoped_lock lock(driver_.mutex);
    return driver_.calls[name];
  }

  void reset_counters() override {
    const std::scoped_lock lock(driver_.mutex);
    const Counters old = driver_.counters;
    driver_.counters = {.live_allocations = old.live_allocations,
                        .live_bytes = old.live_bytes,
                        .live_pinned_allocations = old.live_pinned_allocations,
                        .live_pinned_bytes = old.live_pinned_bytes};
    driver_.calls.clear();
    for (auto& entry : driver_.functions) entry.second.was_launched = false;
  }

  void fail_call(std::string_view function, int code, int nth, Repeat repeat) override {
    const std::string name = exported_name(function);
    const std::scoped_lock lock(driver_.mutex);
    driver_.planned_failures[name] = {static_cast<Status>(code), nth, repeat};
  }

  void cancel_failures() override { set(driver_.planned_failures, {}); }

  void before_call(std::string_view function, std::function<void()> action) override {
    const std::string name = exported_name(function);
    const std::scoped_lock lock(driver_.mutex);
    driver_.planned_actions[name] = std::move(action);
  }

  void set_capability(int device, int major, int minor) override {
    const std::scoped_lock lock(driver_.mutex);
    driver_.devices.at(device).major = major;
    driver_.devices.at(device).minor = minor;
  }

  void set_memory_size(int device, std::uint64_t bytes) override {
    set(driver_.devices.at(device).memory_size, bytes);
  }

  void set_pool_support(int device, bool supported) override {
    set(driver_.devices.at(device).supports_pools, supported);
  }

  void set_driver_version(int version) override { set(driver_.version, version); }
  void set_loop_limit(std::uint64_t iterations) override { set(driver_.loop_limit, iterations); }
  void set_unbounded_block_threads(std::uint64_t threads) override {
    set(driver_.unbounded_block_threads, threads);
  }
  void set_quiet(bool quiet) override { set(driver_.quiet, quiet); }

  std::string last_fault() override {
    const std::scoped_lock lock(driver_.mutex);
    return driver_.last_fault;
  }

  LoadedModule last_module() override {
    const std::scoped_lock lock(driver_.mutex);
    return driver_.last_module;
  }

  std::vector<LoadedModule> launched_modules() override {
    const std::scoped_lock lock(driver_.mutex);
    std::vector<LoadedModule> modules;
    for (const auto& entry : driver_.functions) {
      if (entry.second.was_launched) modules.push_back(entry.second.module);
    }
    return modules;
  }

  std::string take_printed() override {
    const std::scoped_lock lock(driver_.mutex);
    return std::exchange(driver_.printed, {});
  }

  void clear_sticky_error() override {
    const std::scoped_lock lock(driver_.mutex);
    for (Device& device : driver_.devices) {
      if (device.sticky) driver_.run_until(driver_.device_clock(device.ordinal));
      device.sticky.reset();
    }
    driver_.last_fault.clear();
  }

 private:
  template <class T>
  void set(T& setting, T value) {
    const std::scoped_lock lock(driver_.mutex);
    setting = std::move(value);
  }

  Driver& driver_ = Driver::instance();
};

}  // namespace

void Driver::configure_from_environment() {
  read_variable("ONEPASS_SIM_STUB", [&](auto& in) { in >> is_stub; });
  read_variable("ONEPASS_SIM_QUIET", [&](auto& in) { in >> quiet; });
  read_variable("ONEPASS_SIM_DRIVER_VERSION", [&](auto& in) { in >> version; });
  read_variable("ONEPASS_SIM_CAPABILITY", [&](auto& in) {
    for (Device& device : devices) {
      if (!in.eof()) in >> device.major >> device.minor;
    }
  });
  for (Device& device : devices) {
    read_variable("ONEPASS_SIM_MEMORY", [&](auto& in) { in >> device.memory_size; });
    read_variable("ONEPASS_SIM_POOLS", [&](auto& in) { in >> device.supports_pools; });
  }
  read_variable("ONEPASS_SIM_DEVICES", [&](auto& in) {
    std::size_t count = 0;
    in >> count;
    if (count < devices.size()) devices.resize(count);
  });
  read_variable("ONEPASS_SIM_FAIL", [&](auto& in) {
    std::string function;
    int code = 0;
    in >> function >> code;
    planned_failures[exported_name(function)] = {static_cast<Status>(code), 1,
                                                 Repeat::from_then_on};
  });
}

CUDA_SIM_EXPORT Control* onepass_cuda_sim_control() {
  static DriverControl control;
  return &control;
}

}  // namespace onepass::cuda_sim
