#pragma once

#include "codegen/llvm/compiler.hpp"

namespace onepass::detail::inline runtime {

/// The bodies, ready to run on this processor: from the disk cache, or else compiled.
class CpuCode {
 public:
  CpuCode(std::span<const Function> bodies, LaneMapping mapping);
  CpuCode(const CpuCode&) = delete;
  CpuCode& operator=(const CpuCode&) = delete;
  ~CpuCode();

  [[nodiscard]] Entry entry(std::size_t body) const { return loaded_[body]->entry(); }

 private:
  void load(std::string_view objects, std::size_t count);

  /// By body.
  std::vector<std::unique_ptr<LoadedCode>> loaded_;
};

/// Generates code for the processor that this process runs on.
std::string generate_for_cpu(std::span<const Function> bodies, CpuOutput output,
                             LaneMapping mapping);

}  // namespace onepass::detail::inline runtime
