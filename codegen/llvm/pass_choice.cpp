#include "codegen/llvm/pass_choice.hpp"

#include <llvm/IR/Instructions.h>
#include <llvm/IR/OptBisect.h>
#include <llvm/Transforms/Utils/Local.h>

#include <algorithm>
#include <map>
#include <ranges>

#include "codegen/llvm/row_address.hpp"

namespace onepass::detail::inline codegen {
namespace {

/// Up to this many instructions, all passes together take about a second.
constexpr unsigned long_function = 16'384;
constexpr int longest_block = 1024;

/// The passes to skip for long functions, where they are slow and gain little: thousands of hoisted
/// values do not fit in registers.
bool is_quadratic(llvm::StringRef pass) {
  // CodeGen Prepare would undo `split_long_blocks`.
  return pass.contains("Loop Invariant Code Motion") || pass == "Loop Strength Reduction" ||
         pass == "Machine Instruction Scheduler" || pass.contains("Domain Reassignment") ||
         pass == "CodeGen Prepare";
}

/// The pass to skip always: it would undo the freezes that hide counters from LLVM's analyses.
bool is_harmful(llvm::StringRef pass) {
  return pass == "Canonicalize Freeze Instructions in Loops";
}

/// The passes to skip if one index already serves all addresses.
bool is_idle_on_rows(llvm::StringRef pass) {
  return is_harmful(pass) || pass == "Loop Strength Reduction" ||
         pass.contains("Domain Reassignment");
}

/// The passes to skip if there is also little arithmetic, which the processor reorders by itself.
bool is_idle_on_streams(llvm::StringRef pass) {
  return is_idle_on_rows(pass) || pass == "Machine Instruction Scheduler";
}

bool is_little(const Function& body) {
  constexpr std::int64_t little = 48;
  return body.cost() <= little;
}

// Which of the two overrides depends on LLVM's release.
// NOLINTBEGIN(modernize-use-override)
template <bool (*skips)(llvm::StringRef pass)>
struct PassGate final : llvm::OptPassGate {
  bool shouldRunPass(llvm::StringRef pass, llvm::StringRef /*unit*/) { return !skips(pass); }
  bool shouldRunPass(llvm::StringRef pass, llvm::StringRef /*unit*/) const { return !skips(pass); }
  bool isEnabled() const { return true; }
};
// NOLINTEND(modernize-use-override)

/// Splits long basic blocks, since instruction selection works on a whole block at a time.
void split_long_blocks(llvm::Function& function) {
  for (llvm::BasicBlock& block : llvm::make_early_inc_range(function)) {
    // From the end, so that each instruction is moved once.
    int length = 0;
    for (llvm::Instruction* at = block.getTerminator();
         at != nullptr && !llvm::isa<llvm::PHINode, llvm::AllocaInst>(at); at = at->getPrevNode()) {
      if (++length % longest_block != 0) continue;
      block.splitBasicBlock(at);
      at = block.getTerminator();
    }
  }
}

/// Keeps the values that outlive their block in memory, except the most used. Register allocation
/// takes time for each block that each value lives through, and would spill most of them anyway.
void spill_lasting_values(llvm::Function& function) {
  constexpr std::size_t kept = 64;
  constexpr std::size_t most_blocks = 512;
  if (function.size() <= most_blocks) return;
  std::multimap<std::ptrdiff_t, llvm::Instruction*, std::greater<>> lasting;
  for (llvm::BasicBlock& block : function) {
    for (llvm::Instruction& value : block) {
      if (llvm::isa<llvm::PHINode, llvm::AllocaInst>(value) || value.getType()->isVectorTy())
        continue;
      const auto is_elsewhere = [&](const llvm::User* user) {
        return !llvm::isa<llvm::PHINode>(user) &&
               llvm::cast<llvm::Instruction>(user)->getParent() != &block;
      };
      if (const auto uses = llvm::count_if(value.users(), is_elsewhere); uses > 0)
        lasting.emplace(uses, &value);
    }
  }
  for (const auto& [uses, value] : lasting | std::views::drop(kept)) llvm::DemoteRegToStack(*value);
}

}  // namespace

void choose_passes(llvm::Module& module, std::span<const Function> bodies) {
  static PassGate<is_harmful> for_all;
  static PassGate<is_idle_on_rows> for_rows;
  static PassGate<is_idle_on_streams> for_streams;
  static PassGate<is_quadratic> for_long_code;
  module.getContext().setOptPassGate(for_all);
  const auto is_plain = [](const Function& body) {
    return walks_rows(body, Divergence(body, ThreadScope::lanes));
  };
  if (std::ranges::all_of(bodies, is_plain)) {
    module.getContext().setOptPassGate(for_rows);
    if (std::ranges::all_of(bodies, is_little)) module.getContext().setOptPassGate(for_streams);
  }
  for (llvm::Function& function : module) {
    spill_lasting_values(function);
    if (function.getInstructionCount() < long_function) continue;
    split_long_blocks(function);
    module.getContext().setOptPassGate(for_long_code);
  }
}

}  // namespace onepass::detail::inline codegen
