#include "codegen/llvm/long_code.hpp"

#include <llvm/IR/Instructions.h>
#include <llvm/IR/OptBisect.h>

namespace onepass::detail {
namespace {

/// Up to here, all passes together take about a second.
constexpr unsigned long_function = 16'384;
constexpr int longest_block = 1024;

/// They gain little on such code: thousands of hoisted values fit in no registers.
bool is_quadratic(llvm::StringRef pass) {
  // The last would join the blocks again.
  return pass.contains("Loop Invariant Code Motion") || pass == "Loop Strength Reduction" ||
         pass == "Machine Instruction Scheduler" || pass.contains("Domain Reassignment") ||
         pass == "CodeGen Prepare";
}

// Which of the two overrides depends on LLVM's release.
// NOLINTBEGIN(modernize-use-override)
struct QuadraticPassGate final : llvm::OptPassGate {
  bool shouldRunPass(llvm::StringRef pass, llvm::StringRef /*unit*/) { return !is_quadratic(pass); }
  bool shouldRunPass(llvm::StringRef pass, llvm::StringRef /*unit*/) const {
    return !is_quadratic(pass);
  }
  bool isEnabled() const { return true; }
};
// NOLINTEND(modernize-use-override)

/// Instructions are selected a block at a time.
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

}  // namespace

void keep_compile_time_linear(llvm::Module& module) {
  static QuadraticPassGate& gate = *new QuadraticPassGate;
  for (llvm::Function& function : module) {
    if (function.getInstructionCount() < long_function) continue;
    split_long_blocks(function);
    module.getContext().setOptPassGate(gate);
  }
}

}  // namespace onepass::detail
