// Compiles bodies to machine code, and loads machine code into this process.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "codegen/llvm/entry.hpp"
#include "codegen/llvm/machine.hpp"
#include "ir/kernel/function.hpp"

namespace onepass::detail::inline codegen {

enum class CpuOutput : std::uint8_t { llvm_ir, assembly, object };

/// Body `i` becomes the `Entry` named `entry_name(i)`.
std::string compile_for_cpu(std::span<const Function> bodies, const Machine& machine,
                            CpuOutput output, LaneMapping mapping = {});

/// Describes all that the output depends on, apart from the bodies, the mapping and this library's
/// own code.
std::string describe_compiler(const Machine& machine);

/// What the machine's instruction set offers.
Isa isa_of(const Machine& machine);

inline std::string entry_name(std::size_t body) { return "body_" + std::to_string(body); }

/// Whether the C library on this machine has a vector function of this name.
bool has_vector_function(const std::string& name);

/// An object file that stays linked into this process until the destructor runs.
class LoadedCode {
 public:
  /// The object has one body.
  explicit LoadedCode(std::string_view object);
  ~LoadedCode();

  [[nodiscard]] Entry entry() const { return entry_; }

 private:
  struct Library;
  std::unique_ptr<Library> library_;
  Entry entry_ = nullptr;
};

}  // namespace onepass::detail::inline codegen
