// Modules, their functions, and launches.
#include <algorithm>
#include <cstdio>
#include <cstring>

#include "driver/driver.hpp"
#include "instructions/translator.hpp"
#include "machine/launch.hpp"
#include "ptx/cubin.hpp"

namespace onepass::cuda_sim {
namespace {

constexpr int error_log_option = 5;
constexpr int error_log_size_option = 6;

enum FunctionAttribute {
  max_threads_attribute = 0,
  shared_size_attribute = 1,
  local_size_attribute = 3,
  registers_attribute = 4,
  max_dynamic_shared_attribute = 8,
};

// PTX 8.x came with CUDA 12.x, and 9.x with 13.x.
int newest_ptx(int driver_version) {
  return (driver_version / 1000 - 4) * 10 + driver_version % 1000 / 10;
}

void check_cubin(const ptx::Cubin& cubin, const Device& device) {
  if (cubin.architecture / 10 != device.major || cubin.architecture % 10 > device.minor) {
    fail(Status::no_binary_for_gpu, "a cubin for sm_{} cannot run on capability {}.{}",
         cubin.architecture, device.major, device.minor);
  }
  if (cubin.text.empty()) {
    fail(Status::not_supported, "the stand-in runs only cubins that were built with -lineinfo");
  }
}

void check_version(const ptx::Module& source, bool from_cubin, int driver_version) {
  const int newest = newest_ptx(driver_version);
  if (from_cubin ? source.version / 10 > newest / 10 : source.version > newest) {
    fail(from_cubin ? Status::invalid_image : Status::unsupported_ptx_version,
         "PTX {}.{} is too new for driver {}", source.version / 10, source.version % 10,
         driver_version);
  }
}

// These limits are ptxas's to enforce, so PTX can break them.
void check_limits(const Kernel& kernel) {
  if (kernel.static_shared_size > limits::default_shared) {
    fail(Status::invalid_ptx,
         "kernel {} has {} bytes of static shared memory, over the limit of {}", kernel.name,
         kernel.static_shared_size, limits::default_shared);
  }
  if (kernel.parameter_size > limits::parameter_bytes) {
    fail(Status::invalid_ptx, "kernel {} has {} bytes of parameters, over the limit of {}",
         kernel.name, kernel.parameter_size, limits::parameter_bytes);
  }
}

GlobalAddresses create_variables(Driver& driver, const ptx::Module& source, Module& module) {
  GlobalAddresses addresses;
  for (const ptx::Variable& variable : source.variables) {
    if (variable.space == ".shared") continue;
    Allocation& allocation =
        driver.memory.reserve(variable.size, module.device, Allocation::Kind::module);
    driver.memory.create(allocation);
    std::ranges::copy(variable.initial, reinterpret_cast<std::byte*>(allocation.bytes));
    std::memset(allocation.marks, Allocation::written, variable.size);
    module.variables.push_back(&allocation);
    addresses[variable.name] = allocation.address;
  }
  return addresses;
}

Handle load(Driver& driver, const char* image) {
  require(image != nullptr, "the image is null");
  const Device& device = driver.current_device();
  const std::optional<ptx::Cubin> cubin = ptx::read_cubin(image);
  if (cubin) check_cubin(*cubin, device);
  const ptx::Module source = ptx::parse(cubin ? cubin->text.c_str() : image);
  check_version(source, cubin.has_value(), driver.version);
  if (source.target > 10 * device.major + device.minor) {
    fail(Status::invalid_ptx, "PTX for sm_{} cannot run on capability {}.{}", source.target,
         device.major, device.minor);
  }

  Module module{device.ordinal};
  const GlobalAddresses globals = create_variables(driver, source, module);
  std::vector<std::shared_ptr<const Kernel>> kernels;
  for (const ptx::Function& function : source.functions) {
    if (!function.is_kernel) continue;
    Kernel kernel = translate(source, function, globals);
    check_limits(kernel);
    if (kernel.max_threads == 0) kernel.max_threads = driver.unbounded_block_threads;
    kernels.push_back(std::make_shared<Kernel>(std::move(kernel)));
  }
  for (const auto& kernel : kernels) {
    const int dynamic_shared =
        limits::default_shared - static_cast<int>(kernel->static_shared_size);
    module.functions[kernel->name] =
        driver.add(driver.functions, Function{device.ordinal, kernel, dynamic_shared});
  }
  ++driver.counters.modules_loaded;
  driver.last_module = cubin ? LoadedModule{cubin->text, true, cubin->registers, cubin->stack_bytes}
                             : LoadedModule{image};
  for (const auto& entry : module.functions)
    driver.functions.at(entry.second).module = driver.last_module;
  return driver.add(driver.modules, std::move(module));
}

void write_error_log(const char* message, unsigned count, const int* options, void** values) {
  char* log = nullptr;
  std::size_t capacity = 0;
  for (unsigned i = 0; i < count; ++i) {
    if (options[i] == error_log_option) log = static_cast<char*>(values[i]);
    if (options[i] == error_log_size_option) capacity = reinterpret_cast<std::size_t>(values[i]);
  }
  if (log != nullptr) std::snprintf(log, capacity, "%s", message);
}

int attribute_of(const Function& function, int attribute) {
  const Kernel& kernel = *function.kernel;
  switch (attribute) {
    case max_threads_attribute: return static_cast<int>(kernel.max_threads);
    case shared_size_attribute: return static_cast<int>(kernel.static_shared_size);
    case local_size_attribute: return static_cast<int>(kernel.local_size);
    case registers_attribute: return 32;  // Only ptxas knows; this many never limits a launch.
    case max_dynamic_shared_attribute: return function.max_dynamic_shared;
    default: fail(Status::invalid_value, "the stand-in lacks function attribute {}", attribute);
  }
}

void check_shape(std::string_view what, const Dimensions& size, const std::array<int, 3>& most) {
  for (int axis = 0; axis < 3; ++axis) {
    if (size[axis] == 0 || std::cmp_greater(size[axis], most[axis])) {
      fail(Status::invalid_value, "the {}'s {} size is {}, and must be from 1 to {}", what,
           "xyz"[axis], size[axis], most[axis]);
    }
  }
}

void check_launch(const Function& function, const Dimensions& grid, const Dimensions& block,
                  unsigned dynamic_shared) {
  const Kernel& kernel = *function.kernel;
  check_shape("grid", grid, limits::grid_size);
  check_shape("block", block, limits::block_size);
  if (volume(block) > kernel.max_threads) {
    fail(Status::invalid_value, "kernel {} allows {} threads in a block, not {}", kernel.name,
         kernel.max_threads, volume(block));
  }
  if (std::cmp_greater(dynamic_shared, function.max_dynamic_shared)) {
    fail(Status::invalid_value, "kernel {} allows {} bytes of dynamic shared memory, not {}",
         kernel.name, function.max_dynamic_shared, dynamic_shared);
  }
}

// Arguments come either one by one, or in `extra` as pairs of a key and a value.
std::vector<std::uint8_t> copy_arguments(const Kernel& kernel, void** arguments, void** extra) {
  std::vector<std::uint8_t> bytes(kernel.parameter_size, poison);
  if (bytes.empty()) return bytes;
  require((arguments == nullptr) != (extra == nullptr), "arguments must be given in just one way");
  if (arguments != nullptr) {
    for (const Extent& parameter : kernel.parameters) {
      std::memcpy(&bytes[parameter.offset], *arguments++, parameter.size);
    }
    return bytes;
  }
  constexpr std::uintptr_t buffer_key = 1;
  const void* buffer = nullptr;
  std::size_t size = 0;
  for (; extra[0] != nullptr; extra += 2) {
    if (reinterpret_cast<std::uintptr_t>(extra[0]) == buffer_key) {
      buffer = extra[1];
    } else {
      size = *static_cast<std::size_t*>(extra[1]);
    }
  }
  if (buffer == nullptr || size != bytes.size()) {
    fail(Status::invalid_value, "kernel {} takes {} bytes, not {}", kernel.name, bytes.size(),
         size);
  }
  std::memcpy(bytes.data(), buffer, size);
  return bytes;
}

void run_and_print(Driver& driver, Launch& launch) {
  const std::size_t printed_before = driver.printed.size();
  run(launch);
  if (driver.printed.size() == printed_before) return;
  std::fputs(driver.printed.c_str() + printed_before, stdout);
  std::fflush(stdout);
}

}  // namespace

std::function<void()> Driver::prepare_launch(Handle handle, const Dimensions& grid,
                                             const Dimensions& block, unsigned dynamic_shared,
                                             void** arguments, void** extra) {
  Function& function = find_current(functions, handle, "function");
  check_launch(function, grid, block, dynamic_shared);
  const std::uint64_t reserved =
      function.kernel->local_size * limits::multiprocessors * limits::multiprocessor_threads;
  // A card has room for a small stack from the start.
  constexpr std::size_t usual_stack = 1024;
  if (function.kernel->local_size > usual_stack && reserved > free_bytes(current_device()))
    fail(Status::out_of_memory, "local memory for all resident threads takes {} bytes", reserved);
  function.was_launched = true;
  Launch launch{.kernel = function.kernel,
                .grid = grid,
                .block = block,
                .dynamic_shared_size = dynamic_shared,
                .parameters = copy_arguments(*function.kernel, arguments, extra),
                .device = function.device,
                .number = 0,
                .loop_limit = loop_limit,
                .memory = memory,
                .counters = counters,
                .printed = printed,
                .conditions = conditions};
  return [this, launch = std::move(launch)]() mutable {
    launch.number = ++last_launch;
    launch.host_atomics = 0;
    ++counters.kernels_run;
    run_and_print(*this, launch);
  };
}

CUDA_SIM_EXPORT Status cuModuleLoadDataEx(Handle* module, const void* image, unsigned option_count,
                                          int* options, void** values) {
  return serve(__func__, Needs::context, [&](Driver& driver) {
    try {
      output(module) = load(driver, static_cast<const char*>(image));
    } catch (const Fault& fault) {
      write_error_log(fault.what(), option_count, options, values);
      throw;
    }
  });
}

CUDA_SIM_EXPORT Status cuModuleGetFunction(Handle* function, Handle module, const char* name) {
  return serve(__func__, Needs::context, [&](Driver& driver) {
    require(name != nullptr, "the name is null");
    const auto& functions = driver.find_current(driver.modules, module, "module").functions;
    const auto found = functions.find(name);
    if (found == functions.end()) fail(Status::not_found, "the module has no kernel {}", name);
    output(function) = found->second;
  });
}

CUDA_SIM_EXPORT Status cuModuleUnload(Handle handle) {
  return serve(__func__, Needs::context, [&](Driver& driver) {
    const Module& module = driver.find_current(driver.modules, handle, "module");
    for (const auto& [name, function] : module.functions) {
      if (driver.functions.at(function).kernel.use_count() > 1) {
        fail(Status::illegal_state, "kernel {} is in a graph, or nothing has waited for its launch",
             name);
      }
    }
    for (const auto& [name, function] : module.functions) driver.functions.erase(function);
    for (Allocation* variable : module.variables) driver.memory.destroy(*variable);
    driver.modules.erase(handle);
  });
}

CUDA_SIM_EXPORT Status cuFuncGetAttribute(int* value, int attribute, Handle function) {
  return serve(__func__, Needs::context, [&](Driver& driver) {
    output(value) =
        attribute_of(driver.find_current(driver.functions, function, "function"), attribute);
  });
}

CUDA_SIM_EXPORT Status cuFuncSetAttribute(Handle handle, int attribute, int value) {
  return serve(__func__, Needs::context, [&](Driver& driver) {
    Function& function = driver.find_current(driver.functions, handle, "function");
    require(attribute == max_dynamic_shared_attribute,
            "the stand-in can set only the size of dynamic shared memory");
    require(value >= 0 && value + function.kernel->static_shared_size <= limits::opt_in_shared,
            "that is more shared memory than a block can have");
    function.max_dynamic_shared = value;
  });
}

CUDA_SIM_EXPORT Status cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, Handle handle,
                                                                   int threads,
                                                                   std::size_t dynamic_shared) {
  return serve(__func__, Needs::context, [&](Driver& driver) {
    const Function& function = driver.find_current(driver.functions, handle, "function");
    require(threads > 0, "a block needs a thread");
    const int warps = (threads - 1) / warp_size + 1;
    const std::size_t shared =
        function.kernel->static_shared_size + dynamic_shared + limits::reserved_shared;
    const bool can_launch = std::cmp_less_equal(threads, function.kernel->max_threads) &&
                            std::cmp_less_equal(dynamic_shared, function.max_dynamic_shared);
    output(blocks) = can_launch
                         ? std::min({limits::multiprocessor_blocks,
                                     limits::multiprocessor_threads / warp_size / warps,
                                     static_cast<int>(limits::multiprocessor_shared / shared)})
                         : 0;
  });
}

CUDA_SIM_EXPORT Status cuLaunchKernel(Handle handle, unsigned grid_x, unsigned grid_y,
                                      unsigned grid_z, unsigned block_x, unsigned block_y,
                                      unsigned block_z, unsigned dynamic_shared, Handle stream,
                                      void** arguments, void** extra) {
  return serve(__func__, Needs::context, [&](Driver& driver) {
    stream = driver.resolve_stream(stream);
    driver.streams.at(stream).has_kernels = true;
    driver.enqueue(
        stream, Work::Kind::operation,
        driver.prepare_launch(handle, {grid_x, grid_y, grid_z}, {block_x, block_y, block_z},
                              dynamic_shared, arguments, extra));
    ++driver.counters.launches;
  });
}

}  // namespace onepass::cuda_sim
