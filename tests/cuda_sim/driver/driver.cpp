// The frame of every call, and the calls that concern the driver as a whole.
#include "driver/driver.hpp"

#include <pthread.h>

#include <atomic>
#include <cstdio>

namespace onepass::cuda_sim {
namespace {

std::atomic<bool> forked_after_init = false;

struct ErrorText {
  int code;
  const char* name;
  const char* description;
};

constexpr ErrorText error_texts[] = {
    {0, "CUDA_SUCCESS", "no error"},
    {1, "CUDA_ERROR_INVALID_VALUE", "invalid argument"},
    {2, "CUDA_ERROR_OUT_OF_MEMORY", "out of memory"},
    {3, "CUDA_ERROR_NOT_INITIALIZED", "the driver is not initialised"},
    {4, "CUDA_ERROR_DEINITIALIZED", "the driver is shutting down"},
    {34, "CUDA_ERROR_STUB_LIBRARY", "the driver is a stub"},
    {46, "CUDA_ERROR_DEVICE_UNAVAILABLE", "the device is busy"},
    {100, "CUDA_ERROR_NO_DEVICE", "there is no device"},
    {101, "CUDA_ERROR_INVALID_DEVICE", "invalid device ordinal"},
    {200, "CUDA_ERROR_INVALID_IMAGE", "invalid kernel image"},
    {201, "CUDA_ERROR_INVALID_CONTEXT", "invalid context"},
    {209, "CUDA_ERROR_NO_BINARY_FOR_GPU", "the image has no code for this device"},
    {218, "CUDA_ERROR_INVALID_PTX", "the PTX did not compile"},
    {221, "CUDA_ERROR_JIT_COMPILER_NOT_FOUND", "the PTX compiler is missing"},
    {222, "CUDA_ERROR_UNSUPPORTED_PTX_VERSION", "the PTX is newer than the driver"},
    {400, "CUDA_ERROR_INVALID_HANDLE", "invalid handle"},
    {401, "CUDA_ERROR_ILLEGAL_STATE", "the operation is not allowed in this state"},
    {500, "CUDA_ERROR_NOT_FOUND", "the name was not found"},
    {600, "CUDA_ERROR_NOT_READY", "the work is not finished"},
    {700, "CUDA_ERROR_ILLEGAL_ADDRESS", "illegal memory access"},
    {701, "CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES", "the launch needs too many resources"},
    {702, "CUDA_ERROR_LAUNCH_TIMEOUT", "the launch timed out"},
    {709, "CUDA_ERROR_CONTEXT_IS_DESTROYED", "the context is destroyed"},
    {710, "CUDA_ERROR_ASSERT", "an assertion failed on the device"},
    {714, "CUDA_ERROR_HARDWARE_STACK_ERROR", "stack error"},
    {715, "CUDA_ERROR_ILLEGAL_INSTRUCTION", "illegal instruction"},
    {716, "CUDA_ERROR_MISALIGNED_ADDRESS", "misaligned address"},
    {717, "CUDA_ERROR_INVALID_ADDRESS_SPACE", "invalid address space"},
    {718, "CUDA_ERROR_INVALID_PC", "invalid program counter"},
    {719, "CUDA_ERROR_LAUNCH_FAILED", "the launch failed"},
    {801, "CUDA_ERROR_NOT_SUPPORTED", "the operation is not supported"},
    {803, "CUDA_ERROR_SYSTEM_DRIVER_MISMATCH", "the driver's parts do not match"},
    {900, "CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED", "not allowed while a stream is captured"},
    {901, "CUDA_ERROR_STREAM_CAPTURE_INVALIDATED", "the capture has failed"},
    {905, "CUDA_ERROR_STREAM_CAPTURE_ISOLATION", "a dependency would cross the capture's border"},
    {906, "CUDA_ERROR_STREAM_CAPTURE_IMPLICIT", "the default stream would wait for a capture"},
    {999, "CUDA_ERROR_UNKNOWN", "unknown error"},
};

void describe(int code, const char* ErrorText::* field, const char** text) {
  output(text) = nullptr;
  for (const ErrorText& entry : error_texts) {
    if (entry.code == code) *text = entry.*field;
  }
  require(*text != nullptr, "unknown error code");
}

Status take_planned_failure(Driver& driver, std::string_view name) {
  const auto found = driver.planned_failures.find(name);
  if (found == driver.planned_failures.end()) return Status::success;
  PlannedFailure& plan = found->second;
  if (plan.calls_to_go > 1) {
    --plan.calls_to_go;
    return Status::success;
  }
  const Status status = plan.status;
  if (plan.repeat == Repeat::once) driver.planned_failures.erase(found);
  if (is_sticky(status) && !context_stack().empty()) {
    driver.devices[context_stack().back()].sticky.emplace(status, "a failure made to order");
  }
  return status;
}

}  // namespace

// Never destroyed, as calls may come from other libraries' destructors.
Driver& Driver::instance() {
  static Driver* const driver = [] {
    auto created = std::make_unique<Driver>();
    created->configure_from_environment();
    return created.release();
  }();
  return *driver;
}

std::vector<int>& context_stack() {
  // Kept in the manner of a thread_local, but alive for the destructors that run after those.
  static const pthread_key_t key = [] {
    pthread_key_t created{};
    pthread_key_create(&created, [](void* stack) { delete static_cast<std::vector<int>*>(stack); });
    return created;
  }();
  if (pthread_getspecific(key) == nullptr) pthread_setspecific(key, new std::vector<int>);
  return *static_cast<std::vector<int>*>(pthread_getspecific(key));
}

Device& Driver::device(int ordinal) {
  if (ordinal < 0 || std::cmp_greater_equal(ordinal, devices.size())) {
    fail(Status::invalid_device, "there is no device {}", ordinal);
  }
  return devices[ordinal];
}

Device& Driver::current_device() {
  if (context_stack().empty()) fail(Status::invalid_context, "this thread has no current context");
  Device& current = devices[context_stack().back()];
  if (current.retains == 0) fail(Status::context_is_destroyed, "the current context is released");
  if (current.sticky) throw Fault(*current.sticky);
  return current;
}

void Driver::require_current(int ordinal) {
  if (const int current = current_device().ordinal; current != ordinal) {
    fail(Status::invalid_context, "the object is of device {}, but device {}'s context is current",
         ordinal, current);
  }
}

void Driver::report(const Fault& fault) {
  last_fault = fault.what();
  if (quiet) return;
  std::fprintf(stderr, "cuda_sim: error %d: %s\n", static_cast<int>(fault.status), fault.what());
}

Status serve(std::string_view name, Needs needs, const std::function<void(Driver&)>& body) {
  if (forked_after_init) return Status::not_initialized;
  Driver& driver = Driver::instance();
  std::unique_lock lock(driver.mutex);
  if (const auto found = driver.planned_actions.find(name); found != driver.planned_actions.end()) {
    const auto action = driver.planned_actions.extract(found);
    lock.unlock();
    action.mapped()();
    lock.lock();
  }
  ++driver.calls[std::string(name)];
  ++driver.counters.driver_calls;
  if (driver.is_stub) return Status::stub_library;
  if (const Status planned = take_planned_failure(driver, name); planned != Status::success) {
    return planned;
  }
  try {
    if (needs != Needs::nothing && !driver.initialized) {
      fail(Status::not_initialized, "cuInit has not been called");
    }
    if (needs == Needs::context) driver.current_device();
    driver.check_captures(name);
    body(driver);
    return Status::success;
  } catch (const Fault& fault) {
    // A sticky error was reported when it arose, and "not ready" is only an answer.
    if (!is_sticky(fault.status) && fault.status != Status::not_ready) {
      driver.report({fault.status, fmt::format("{}: {}", name, fault.what())});
    }
    return fault.status;
  }
}

CUDA_SIM_EXPORT Status cuInit(unsigned flags) {
  return serve(__func__, Needs::nothing, [&](Driver& driver) {
    require(flags == 0, "the flags must be zero");
    if (driver.devices.empty()) fail(Status::no_device, "there is no device");
    if (std::exchange(driver.initialized, true)) return;
    pthread_atfork(nullptr, nullptr, [] { forked_after_init = true; });
  });
}

CUDA_SIM_EXPORT Status cuDriverGetVersion(int* version) {
  return serve(__func__, Needs::nothing, [&](Driver& driver) { output(version) = driver.version; });
}

CUDA_SIM_EXPORT Status cuGetErrorName(int code, const char** text) {
  return serve(__func__, Needs::nothing, [&](Driver&) { describe(code, &ErrorText::name, text); });
}

CUDA_SIM_EXPORT Status cuGetErrorString(int code, const char** text) {
  return serve(__func__, Needs::nothing,
               [&](Driver&) { describe(code, &ErrorText::description, text); });
}

// NVRTC's cache calls this without checking that it exists.
CUDA_SIM_EXPORT Status cuGetExportTable(const void** /*table*/, const void* /*id*/) {
  const Status status = serve(__func__, Needs::nothing, [](Driver&) {});
  return status == Status::success ? Status::not_supported : status;
}

}  // namespace onepass::cuda_sim
