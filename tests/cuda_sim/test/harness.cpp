#include "test/harness.hpp"

#include <link.h>

#include <cstdio>
#include <cstdlib>
#include <map>

namespace onepass::cuda_sim::test {
namespace {

void* driver = nullptr;
void* nvrtc = nullptr;
int nvrtc_version = 0;  // 12.4 is 1204.

template <class... Args>
int call_nvrtc(const char* name, Args... args) {
  return reinterpret_cast<int (*)(Args...)>(dlsym(nvrtc, name))(args...);
}

bool open_nvrtc() {
  if (const char* chosen = std::getenv("ONEPASS_NVRTC"); chosen != nullptr && *chosen != '\0') {
    nvrtc = dlopen(chosen, RTLD_NOW);
  } else {
    for (const char* name : {"libnvrtc.so.13", "/usr/local/cuda/lib64/libnvrtc.so.13",
                             "libnvrtc.so.12", "/usr/local/cuda/lib64/libnvrtc.so.12"}) {
      if (nvrtc == nullptr) nvrtc = dlopen(name, RTLD_NOW);
    }
  }
  if (nvrtc == nullptr) return false;
  int major = 0;
  int minor = 0;
  call_nvrtc("nvrtcVersion", &major, &minor);
  nvrtc_version = 100 * major + minor;
  // NVRTC opens its builtins by bare name, which fails off the loader's path unless they are
  // loaded.
  const link_map* library = nullptr;
  dlinfo(nvrtc, RTLD_DI_LINKMAP, static_cast<void*>(&library));
  const std::string path = library->l_name;
  const std::string builtins = path.substr(0, path.rfind('/')) + "/libnvrtc-builtins.so." +
                               std::to_string(major) + "." + std::to_string(minor);
  dlopen(builtins.c_str(), RTLD_NOW);
  return true;
}

std::string fetch(void* program, const std::string& getter) {
  std::size_t size = 0;
  call_nvrtc((getter + "Size").c_str(), program, &size);
  std::string bytes(size, '\0');
  call_nvrtc(getter.c_str(), program, bytes.data());
  return bytes;
}

const std::string& compile(const std::string& file, const std::string& target, bool line_info) {
  static std::map<std::tuple<std::string, std::string, bool>, std::string> images;
  std::string& image = images[{file, target, line_info}];
  if (!image.empty()) return image;

  const std::string source = "#include \"" + file + ".cu\"";
  const std::string architecture = "--gpu-architecture=" + target;
  std::vector<const char*> options{architecture.c_str(), "--fmad=false", "-I", CUDA_SIM_KERNELS};
  if (line_info) options.push_back("-lineinfo");
  if (nvrtc_version >= 1209) options.push_back("--no-cache");
  void* program = nullptr;
  call_nvrtc("nvrtcCreateProgram", &program, source.c_str(), "test.cu", 0, nullptr, nullptr);
  const int status =
      call_nvrtc("nvrtcCompileProgram", program, static_cast<int>(options.size()), options.data());
  REQUIRE_MESSAGE(status == 0, fetch(program, "nvrtcGetProgramLog"));
  image = fetch(program, target.starts_with("sm_") ? "nvrtcGetCUBIN" : "nvrtcGetPTX");
  call_nvrtc("nvrtcDestroyProgram", &program);
  return image;
}

}  // namespace

Control& control() {
  static Control* const found = find_control(CUDA_SIM_LIBRARY);
  return *found;
}

void* driver_symbol(const char* name) {
  void* symbol = dlsym(driver, name);
  REQUIRE_MESSAGE(symbol != nullptr, std::string(name));
  return symbol;
}

bool fault_mentions(const std::string& text) {
  return control().last_fault().find(text) != std::string::npos;
}

const std::string& ptx_for(int device, const std::string& file) {
  // Before 12.9 there is no compute_121, and the tests see only the older dialect.
  return compile(file, device == 1 && nvrtc_version >= 1209 ? "compute_121" : "compute_90", false);
}

const std::string& cubin_for(const std::string& file, bool line_info) {
  return compile(file, "sm_90", line_info);
}

Gpu::Gpu(int device) : device_(device) {
  must("cuInit", 0U);
  must("cuCtxPushCurrent_v2", get("cuDevicePrimaryCtxRetain", device));
  control().reset_counters();
}

Gpu::~Gpu() {
  control().cancel_failures();
  control().clear_sticky_error();
  call("cuCtxPopCurrent_v2", nullptr);
  call("cuDevicePrimaryCtxRelease_v2", device_);
}

void Gpu::load_image(const std::string& image) {
  module_ = get("cuModuleLoadDataEx", image.data(), 0U, nullptr, nullptr);
}

}  // namespace onepass::cuda_sim::test

int main(int argc, char** argv) {
  using namespace onepass::cuda_sim::test;
  if (!open_nvrtc()) {
    std::puts(
        "NVRTC was not found. Install the CUDA toolkit, or run `pip install nvidia-cuda-nvrtc` and "
        "set ONEPASS_NVRTC to the path of its libnvrtc.so.13.");
    const char* ci = std::getenv("CI");
    return ci != nullptr && std::string_view(ci) == "true" ? 1 : 77;
  }
  driver = dlopen(CUDA_SIM_LIBRARY, RTLD_NOW);
  if (driver == nullptr) {
    std::puts(dlerror());
    return 1;
  }
  control().set_quiet(true);
  return doctest::Context(argc, argv).run();
}
