#include "codegen/cuda/source.hpp"
#include "runtime/device.hpp"

namespace onepass::detail {

constinit const Backend cuda_backend{
    .name = "cuda",
    .model = {.has_rows = false, .max_scratch_slots = cuda_max_scratch_slots},
    .stages_source =
        [](const Kernel& kernel) { return cuda_source(kernel, cuda_least_parameter_limit).text; },
    .grid_source =
        [](const Function& thread) { return cuda_source(thread, cuda_least_parameter_limit).text; },
    .open = [](int /*number*/) -> Device& {
      throw DeviceError("cuda: kernels can be printed, but not run");
    },
    .wait_for_all = [] {},
};

}  // namespace onepass::detail
