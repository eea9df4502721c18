#include "runtime/cuda/module.hpp"

#include <array>

#include "ir/core/strict_floats.hpp"
#include "runtime/device/disk_cache.hpp"

namespace onepass::detail::inline runtime::cuda {

namespace {

constinit std::atomic<std::uint64_t> modules_made = 0;

}  // namespace

Module::Module(MemorySpace& space, const CudaSource& source, std::int64_t shared_bytes)
    : space_(space),
      table_is_by_value_(source.table_is_by_value),
      shared_bytes_(shared_bytes),
      serial_(++modules_made) {
  refuse_cold_capture("compiling a kernel");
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
    return context.status_of(Needs::relaxed_mode, driver.cuModuleGetFunction, &function_,
                             module_.get(), cuda_entry_name);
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
    return space_.context.status_of(Needs::relaxed_mode, load_image, &module, image.c_str(),
                                    options.size(), options.data(), values.data());
  });
  space_.context.check(result, load_image.name, log.data());
  // Launches may be under way on any stream. Unloading is rare enough to wait for them all.
  module_.reset(module, [&context = space_.context](Handle loaded) {
    context.release([&] {
      context.call(context.driver.cuCtxSynchronize);
      context.call(context.driver.cuModuleUnload, loaded);
    });
  });
}

std::int64_t Module::resident_blocks(int block_threads) const {
  Context& context = space_.context;
  const Context::Scope scope(context);
  int blocks = 0;
  context.call(Needs::context, context.driver.cuOccupancyMaxActiveBlocksPerMultiprocessor, &blocks,
               function_, block_threads, static_cast<std::size_t>(shared_bytes_));
  return blocks * context.limits.multiprocessors;
}

KernelCall Module::call(const Triple& blocks, const Triple& block,
                        std::span<const std::uint64_t> table, Stream stream) const {
  KernelCall call{this, blocks, block};
  if (table_is_by_value_) {
    call.table.assign(table.begin(), table.end());
    return call;
  }
  refuse_if_capturing("a launch with so many arguments", "evaluate fewer arrays together");
  call.table_copy = space_.allocate(table.size_bytes(), stream);
  space_.upload(*call.table_copy, table.data(), stream);
  call.table = {on_device(*call.table_copy).address()};
  return call;
}

KernelCall::Parameters::Parameters(const KernelCall& call)
    : pointers_{&call.head, call.table.data()} {
  node.function = call.module->function_;
  std::ranges::copy(call.blocks, node.blocks.begin());
  std::ranges::copy(call.block, node.block.begin());
  node.shared_bytes = call.module->shared_bytes_;
  node.parameters = const_cast<void**>(pointers_.data());
}

void KernelCall::launch(Stream stream) const {
  MemorySpace& space = module->space_;
  const auto& launch_kernel = space.context.driver.cuLaunchKernel;
  if (Capture* capture = StreamScope::capture()) capture->keep(module->code());
  auto stopwatch = is_profiling() && !is_capturing()
                       ? std::make_unique<Stopwatch>(space.clock, stream)
                       : nullptr;
  const Parameters parameters(*this);
  const KernelNodeParameters& node = parameters.node;
  // A kernel's local arrays get their memory at its launch.
  const int result = space.retry_if_out_of_memory([&] {
    return space.context.status_of(needs_on(stream), launch_kernel, node.function, blocks[0],
                                   blocks[1], blocks[2], block[0], block[1], block[2],
                                   node.shared_bytes, stream, node.parameters, nullptr);
  });
  space.context.check(result, launch_kernel.name);
  if (stopwatch != nullptr && stopwatch->stop()) add_device_timing(std::move(stopwatch));
}

void KernelCall::submit(std::span<const std::shared_ptr<Memory>> memories, Stream stream,
                        FaultReport* report) const {
  std::vector<std::shared_ptr<Memory>> with_table;
  if (table_copy != nullptr) {
    with_table.assign(memories.begin(), memories.end());
    with_table.push_back(table_copy);
    memories = with_table;
  }
  module->space_.ordering.submit(memories, stream, [&] {
    launch(stream);
    if (report != nullptr) report->record_end(stream);
  });
}

}  // namespace onepass::detail::inline runtime::cuda
