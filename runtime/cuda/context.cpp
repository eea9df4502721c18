#include "runtime/cuda/context.hpp"

#include <algorithm>

#include "codegen/cuda/source.hpp"

namespace onepass::detail::inline runtime::cuda {
namespace {

constinit thread_local Context::Scope* scope_in_force = nullptr;
/// The application's context, when the thread last asked.
constinit thread_local Handle last_found_current = nullptr;

const Nvrtc& nvrtc_for(const Driver& driver) {
  static const Nvrtc nvrtc(driver.version);
  return nvrtc;
}

std::string_view remedy_for(int result) {
  switch (result) {
    case status::out_of_memory: return "free some arrays, or work on smaller pieces";
    case status::deinitialized: return "finish GPU work before main returns";
    case status::unsupported_ptx_version:
      return "update the NVIDIA driver, or set ONEPASS_NVRTC to an NVRTC that is no newer than it";
    case status::invalid_handle:
      return "check that the target's stream still exists and belongs to this device";
    default: return "check the card with nvidia-smi, or use another target";
  }
}

}  // namespace

Context::Context(int number) : driver(Driver::get()), nvrtc(nvrtc_for(driver)), number(number) {
  check_usable();
  call(driver.cuDeviceGet, &device_, number);
  const int capability = 10 * attribute(device_attribute::capability_major) +
                         attribute(device_attribute::capability_minor);
  architecture = nvrtc.architecture_for(capability);
  read_limits(capability);
  call(driver.cuDevicePrimaryCtxRetain, &handle_, device_);
}

void Context::read_limits(int capability) {
  limits.multiprocessors = attribute(device_attribute::multiprocessors);
  limits.block_threads = attribute(device_attribute::max_block_threads);
  for (int axis = 0; axis < 3; ++axis) {
    limits.block[axis] = attribute(device_attribute::max_block_x + axis);
    limits.grid[axis] = attribute(device_attribute::max_grid_x + axis);
  }
  limits.shared_bytes = attribute(device_attribute::max_shared_bytes);
  limits.opt_in_shared_bytes = std::max<std::int64_t>(
      limits.shared_bytes, attribute(device_attribute::max_shared_bytes_opt_in));
  limits.resident_threads =
      limits.multiprocessors * attribute(device_attribute::multiprocessor_threads);
  std::size_t memory_bytes = 0;
  call(driver.cuDeviceTotalMem_v2, &memory_bytes, device_);
  limits.memory_bytes = static_cast<std::int64_t>(memory_bytes);
  const bool has_large_parameters =
      capability >= 70 && std::min(nvrtc.version(), driver.version) >= cuda_version(12, 1);
  limits.parameter_bytes =
      has_large_parameters ? cuda_large_parameter_limit : cuda_least_parameter_limit;
}

int Context::attribute(int which) {
  int value = 0;
  call(driver.cuDeviceGetAttribute, &value, which, device_);
  return value;
}

Handle Context::create_stream() {
  const Scope scope(*this);
  Handle stream = nullptr;
  call(driver.cuStreamCreate, &stream, stream_non_blocking);
  return stream;
}

Context::Scope::Scope(Context& context) : context_(context), outer_(scope_in_force) {
  context.check_usable();
  if (outer_ == nullptr || &outer_->context_ != &context) scope_in_force = this;
}

Context::Scope::~Scope() {
  if (earlier_mode_) context_.driver.cuThreadExchangeStreamCaptureMode(&*earlier_mode_);
  Handle popped = nullptr;
  if (has_pushed_) context_.driver.cuCtxPopCurrent_v2(&popped);
  scope_in_force = outer_;
}

bool Context::is_likely_current() const { return last_found_current == handle_; }

bool Context::provide(Needs needs) {
  Scope* const scope = scope_in_force;
  if (scope == nullptr || &scope->context_ != this) return false;
  const bool was_current = scope->is_current_;
  if (!was_current) {
    check(driver.cuCtxGetCurrent(&last_found_current), driver.cuCtxGetCurrent.name);
    if (last_found_current != handle_) {
      check(driver.cuCtxPushCurrent_v2(handle_), driver.cuCtxPushCurrent_v2.name);
      scope->has_pushed_ = true;
    }
    scope->is_current_ = true;
  }
  if (needs == Needs::relaxed_mode && !scope->earlier_mode_) {
    const auto& exchange = driver.cuThreadExchangeStreamCaptureMode;
    int mode = capture_mode_relaxed;
    check(exchange(&mode), exchange.name);
    scope->earlier_mode_ = mode;
  }
  return !was_current && scope->has_pushed_;
}

void Context::fail(int result, const char* function, std::string_view details) {
  if (std::ranges::count(status::sticky, result) != 0) {
    int none = status::success;
    sticky_error_.compare_exchange_strong(none, result);
    refuse();
  }
  const std::string message = fmt::format("cuda: {} failed on device {} with {}; {}{}{}", function,
                                          number, driver.describe(result), remedy_for(result),
                                          details.empty() ? "" : "\n", details);
  if (result == status::out_of_memory) throw MemoryError(message);
  throw DeviceError(message);
}

void Context::refuse() const {
  if (Driver::is_forked()) {
    raise<DeviceError>(
        "cuda: a forked child cannot use the GPU once its parent has; fork before the first GPU "
        "work, start a new program with exec, or use Target::cpu");
  }
  raise<DeviceError>(
      "cuda: device {} has failed with {}, and its arrays are lost; restart the process to use it "
      "again. Likely causes are a span that is not valid memory of this device, a kernel with "
      "check_bounds off, or other CUDA code in the process",
      number, driver.describe(sticky_error_));
}

}  // namespace onepass::detail::inline runtime::cuda
