#include "runtime/cuda/module.hpp"

#include <array>

#include "ir/core/strict_floats.hpp"
#include "runtime/device/disk_cache.hpp"

namespace onepass::detail::inline runtime::cuda {

Module::Module(MemorySpace& space, const CudaSource& source, std::int64_t shared_bytes)
    : space_(space),
      table_is_by_value_(source.table_is_by_value),
      shared_bytes_(shared_bytes),
      module_(nullptr, {&space.context}) {
  Context& context = space.context;
  const Driver& driver = context.driver;
  Hash key;
  key.add(source.text);
  key.add(std::array{context.nvrtc.version(), context.architecture.number,
                     context.architecture.is_exact ? 1 : 0, source.may_contract ? 1 : 0});
  load_or_compile(
      "cuda", key,
      [&] {
        // NVRTC's static objects are gone once the process is exiting.
        if (Driver::is_exiting())
          throw DeviceError("cuda: the process is ending; finish GPU work before main returns");
        return context.nvrtc.compile(source.text, context.architecture, source.may_contract);
      },
      [&](const std::string& image) { load(image); });

  const Context::Scope scope(context);
  context.check(space.retry_if_out_of_memory([&] {
    // The driver may put off loading the code until now.
    return driver.cuModuleGetFunction(&function_, module_.get(), cuda_entry_name);
  }),
                driver.cuModuleGetFunction.name);
  context.call(driver.cuFuncGetAttribute, &max_block_threads_,
               function_attribute::max_block_threads, function_);
  if (shared_bytes > context.limits.shared_bytes) {
    context.call(driver.cuFuncSetAttribute, function_, function_attribute::max_dynamic_shared_bytes,
                 static_cast<int>(shared_bytes));
  }
}

void Module::load(const std::string& image) {
  const StrictFloats strict;
  const Context::Scope scope(space_.context);
  const auto& load_image = space_.context.driver.cuModuleLoadDataEx;
  std::array<char, 2048> log{};
  Handle module = nullptr;
  const int result = space_.retry_if_out_of_memory([&] {
    std::array options{jit_error_log, jit_error_log_size};
    std::array<void*, 2> values{log.data(), reinterpret_cast<void*>(log.size() - 1)};
    return load_image(&module, image.c_str(), options.size(), options.data(), values.data());
  });
  space_.context.check(result, load_image.name, log.data());
  module_.reset(module);
}

// Launches may be under way on any stream. Unloading is rare enough to wait for them all.
void Module::Unload::operator()(Handle module) const {
  context->release([&] {
    context->call(context->driver.cuCtxSynchronize);
    context->call(context->driver.cuModuleUnload, module);
  });
}

std::int64_t Module::resident_blocks(int block_threads) const {
  Context& context = space_.context;
  const Context::Scope scope(context);
  int blocks = 0;
  context.call(context.driver.cuOccupancyMaxActiveBlocksPerMultiprocessor, &blocks, function_,
               block_threads, static_cast<std::size_t>(shared_bytes_));
  return blocks * context.limits.multiprocessors;
}

Module::Table::Table(const Module& module, std::span<const std::uint64_t> words, Stream stream)
    : space_(module.space_), stream_(stream), words_(words.data()) {
  if (module.table_is_by_value_) return;
  copy_ = space_.allocate(words.size_bytes(), stream);
  space_.upload(*copy_, words.data(), stream);
}

// The copy is freed after the launches that the stream has been given since.
Module::Table::~Table() {
  if (copy_ == nullptr) return;
  space_.context.release([&] { space_.hand_over(*copy_, stream_); });
}

void Module::launch(const Triple& blocks, const Triple& block,
                    std::span<const void* const> parameters, Stream stream) const {
  const auto& launch_kernel = space_.context.driver.cuLaunchKernel;
  auto stopwatch = is_profiling() ? std::make_unique<Stopwatch>(space_.clock, stream) : nullptr;
  // A kernel's local arrays get their memory at its launch.
  const int result = space_.retry_if_out_of_memory([&] {
    return launch_kernel(function_, blocks[0], blocks[1], blocks[2], block[0], block[1], block[2],
                         shared_bytes_, stream, const_cast<void**>(parameters.data()), nullptr);
  });
  space_.context.check(result, launch_kernel.name);
  if (stopwatch != nullptr && stopwatch->stop()) add_device_timing(std::move(stopwatch));
}

}  // namespace onepass::detail::inline runtime::cuda
