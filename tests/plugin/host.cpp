// Loads plugins. It needs only the C library, so the plugins must bring all else that they need.
#include <dlfcn.h>
#include <pthread.h>

#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace {

void require(bool holds, const char* claim) {
  if (holds) return;
  std::printf("It is not true that %s\n", claim);
  std::exit(EXIT_FAILURE);
}

class Library {
 public:
  Library(const char* path, int scope) : handle_(dlopen(path, RTLD_NOW | scope)) {
    if (handle_ == nullptr) std::puts(dlerror());
    require(handle_ != nullptr, "the library loads");
  }
  Library(const Library&) = delete;
  Library& operator=(const Library&) = delete;
  ~Library() { dlclose(handle_); }

  template <class Result = void, class... Arguments>
  Result call(const char* name, Arguments... arguments) const {
    void* function = dlsym(handle_, name);
    if (function == nullptr) std::puts(dlerror());
    require(function != nullptr, "the function exists");
    return reinterpret_cast<Result (*)(Arguments...)>(function)(arguments...);
  }

 private:
  void* handle_;
};

void use(const Library& plugin, int factor) {
  require(plugin.call<bool>("plugin_works", factor), "the plugin gets the right answers");
}

/// Compiles and runs a function through LLVM's C interface, whose handles are all pointers.
void use_llvm(const Library& llvm) {
  llvm.call("LLVMInitialize" NATIVE_TARGET "TargetInfo");
  llvm.call("LLVMInitialize" NATIVE_TARGET "Target");
  llvm.call("LLVMInitialize" NATIVE_TARGET "TargetMC");
  llvm.call("LLVMInitialize" NATIVE_TARGET "AsmPrinter");

  const std::string_view source = "define i32 @triple(i32 %x) { %y = mul i32 %x, 3  ret i32 %y }";
  void* context = llvm.call<void*>("LLVMContextCreate");
  void* text = llvm.call<void*>("LLVMCreateMemoryBufferWithMemoryRangeCopy", source.data(),
                                source.size(), "triple");
  void* module = nullptr;
  void* engine = nullptr;
  char* problem = nullptr;
  require(llvm.call<int>("LLVMParseIRInContext", context, text, &module, &problem) == 0,
          "the host's LLVM parses");
  require(llvm.call<int>("LLVMCreateJITCompilerForModule", &engine, module, 2U, &problem) == 0,
          "the host's LLVM has a compiler");
  const auto triple = llvm.call<int (*)(int)>("LLVMGetFunctionAddress", engine, "triple");
  require(triple != nullptr && triple(14) == 42, "the host's LLVM gets the right answer");
  llvm.call("LLVMDisposeExecutionEngine", engine);
  llvm.call("LLVMContextDispose", context);
}

void reload(const char* path) {
  for (const int factor : {2, 3, 2}) {
    use(Library(path, RTLD_LOCAL), factor);
    require(dlopen(path, RTLD_NOW | RTLD_NOLOAD) == nullptr, "a closed plugin is unloaded");
  }
}

void* open_use_and_close(void* path) {
  for (const int factor : {2, 5}) use(Library(static_cast<const char*>(path), RTLD_LOCAL), factor);
  return nullptr;
}

void use_together(char* first_path, char* second_path) {
  const Library first(first_path, RTLD_LOCAL);
  // This thread ends after its plugin has been closed.
  pthread_t thread{};
  require(pthread_create(&thread, nullptr, open_use_and_close, second_path) == 0,
          "a thread starts");
  use(first, 3);
  pthread_join(thread, nullptr);
  use(first, 4);
}

void use_llvm_first(const char* plugin_path, const char* llvm_path) {
  const Library llvm(llvm_path, RTLD_GLOBAL);
  use_llvm(llvm);
  use(Library(plugin_path, RTLD_LOCAL), 2);
  use_llvm(llvm);
}

/// With the widest scope, so that the other LLVM would find any of its names in onepass.
void use_llvm_last(const char* plugin_path, const char* llvm_path) {
  const Library plugin(plugin_path, RTLD_GLOBAL);
  use(plugin, 2);
  const Library llvm(llvm_path, RTLD_GLOBAL);
  use_llvm(llvm);
  use(plugin, 3);
}

}  // namespace

int main(int argc, char** argv) {
  const std::string_view scenario = argc > 1 ? argv[1] : "";
  if (scenario == "reload" && argc == 3) {
    reload(argv[2]);
  } else if (scenario == "together" && argc == 4) {
    use_together(argv[2], argv[3]);
  } else if (scenario == "llvm_first" && argc == 4) {
    use_llvm_first(argv[2], argv[3]);
  } else if (scenario == "llvm_last" && argc == 4) {
    use_llvm_last(argv[2], argv[3]);
  } else {
    require(false, "the arguments name a scenario and its libraries");
  }
}
