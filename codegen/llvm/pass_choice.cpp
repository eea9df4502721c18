#include "codegen/llvm/pass_choice.hpp"

#include <llvm/IR/Instructions.h>
#include <llvm/IR/OptBisect.h>

#include <algorithm>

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

/// The passes to skip for plain streams: one index already serves all addresses, and the processor
/// reorders so few instructions by itself.
bool is_idle_on_streams(llvm::StringRef pass) {
  return pass == "Loop Strength Reduction" || pass == "Canonicalize Freeze Instructions in Loops" ||
         pass == "Machine Instruction Scheduler";
}

/// Whether the body is a little arithmetic on arrays that are all read and written in order.
bool is_plain_stream(const Function& body) {
  constexpr std::int64_t little = 48;
  const auto is_plain = [&](const Instruction& each) {
    if (!is_access(each.op)) return !has(each.op, trait::opens);
    const Instruction& index = body[each.operands[1]];
    return index.op == Op::index && index.immediate == 0;
  };
  return body.cost() <= little && std::ranges::all_of(body.code, is_plain);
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

}  // namespace

void choose_passes(llvm::Module& module, std::span<const Function> bodies) {
  static PassGate<is_idle_on_streams> for_streams;
  static PassGate<is_quadratic> for_long_code;
  if (std::ranges::all_of(bodies, is_plain_stream)) module.getContext().setOptPassGate(for_streams);
  for (llvm::Function& function : module) {
    if (function.getInstructionCount() < long_function) continue;
    split_long_blocks(function);
    module.getContext().setOptPassGate(for_long_code);
  }
}

}  // namespace onepass::detail::inline codegen
