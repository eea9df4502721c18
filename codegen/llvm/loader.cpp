// Links object code into the process through ORC.
#include <dlfcn.h>
#include <llvm/ExecutionEngine/Orc/Core.h>
#include <llvm/ExecutionEngine/Orc/ObjectLinkingLayer.h>
#if __has_include(<llvm/ExecutionEngine/Orc/SelfExecutorProcessControl.h>)
#include <llvm/ExecutionEngine/Orc/AbsoluteSymbols.h>
#include <llvm/ExecutionEngine/Orc/SelfExecutorProcessControl.h>
#endif

#include <sys/mman.h>

#include <atomic>
#include <cerrno>

#include "codegen/llvm/compiler.hpp"
#include "ir/core/arithmetic.hpp"

namespace onepass::detail::inline codegen {
namespace {

namespace orc = llvm::orc;

/// Tries what the linker does: write a page, and then make it executable.
bool forbids_executable_memory() {
  void* page = mmap(nullptr, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (page == MAP_FAILED) return false;
  const bool is_refused = mprotect(page, 1, PROT_READ | PROT_EXEC) != 0 && errno != ENOMEM;
  munmap(page, 1);
  return is_refused;
}

void check(llvm::Error error) {
  if (!error) return;
  const std::string reason = llvm::toString(std::move(error));
  if (forbids_executable_memory()) {
    throw DeviceError(
        "cpu: the system forbids this process executable memory, which generated code needs; allow "
        "it (systemd's MemoryDenyWriteExecute, SELinux's execmem, or a seccomp filter), or use "
        "ONEPASS_TARGET=interpreter");
  }
  raise<DeviceError>("cpu: cannot load generated code: {}", reason);
}

template <class T>
T checked(llvm::Expected<T> result) {
  check(result.takeError());
  return std::move(*result);
}

void* vector_function(const char* name) {
  static void* const library = dlopen("libmvec.so.1", RTLD_LAZY | RTLD_LOCAL);
  return library != nullptr ? dlsym(library, name) : nullptr;
}

void* find_function(const std::string& name) {
  if (name == "accurate_tgamma") return reinterpret_cast<void*>(&accurate_tgamma);
  if (name == "accurate_lgamma") return reinterpret_cast<void*>(&accurate_lgamma);
  return name.starts_with("_ZGV") ? vector_function(name.c_str())
                                  : dlsym(RTLD_DEFAULT, name.c_str());
}

class MathFunctions : public orc::DefinitionGenerator {
 public:
  llvm::Error tryToGenerate(orc::LookupState& /*state*/, orc::LookupKind /*kind*/,
                            orc::JITDylib& library, orc::JITDylibLookupFlags /*flags*/,
                            const orc::SymbolLookupSet& wanted) override {
    orc::SymbolMap found;
    for (const auto& [name, flags] : wanted) {
      if (void* address = find_function((*name).str())) {
        found[name] = {orc::ExecutorAddr::fromPtr(address), llvm::JITSymbolFlags::Exported};
      }
    }
    return found.empty() ? llvm::Error::success() : library.define(orc::absoluteSymbols(found));
  }
};

struct Linker {
  Linker() {
    // Ignore errors here: the look-up that caused one fails too, and its error is thrown.
    session.setErrorReporter([](llvm::Error error) { llvm::consumeError(std::move(error)); });
  }

  orc::ExecutionSession session{checked(orc::SelfExecutorProcessControl::Create())};
  orc::ObjectLinkingLayer layer{session};
  std::atomic<std::uint64_t> libraries_made = 0;
};

Linker& linker() {
  static Linker instance;
  return instance;
}

}  // namespace

bool has_vector_function(const std::string& name) {
  return vector_function(name.c_str()) != nullptr;
}

struct LoadedCode::Library {
  Library() = default;
  Library(const Library&) = delete;
  Library& operator=(const Library&) = delete;
  ~Library() { llvm::consumeError(linker().session.removeJITDylib(symbols)); }

  orc::JITDylib& symbols =
      linker().session.createBareJITDylib(std::to_string(++linker().libraries_made));
};

LoadedCode::LoadedCode(std::string_view object) : library_(std::make_unique<Library>()) {
  orc::JITDylib& symbols = library_->symbols;
  symbols.addGenerator(std::make_unique<MathFunctions>());
  check(linker().layer.add(symbols, llvm::MemoryBuffer::getMemBufferCopy(object)));
  entry_ = checked(linker().session.lookup({&symbols}, entry_name(0))).getAddress().toPtr<Entry>();
}

LoadedCode::~LoadedCode() = default;

}  // namespace onepass::detail::inline codegen
