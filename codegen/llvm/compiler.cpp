#include "codegen/llvm/compiler.hpp"

#include <gnu/libc-version.h>
#include <llvm-c/Core.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IntrinsicsX86.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/Transforms/Utils/Local.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

#include <atomic>

#include "codegen/llvm/pass_choice.hpp"
#include "codegen/llvm/simd.hpp"
#include "ir/core/strict_floats.hpp"
#include "ir/passes/passes.hpp"

namespace onepass::detail::inline codegen {
namespace {

/// LLVM 21 began to take triples as objects.
auto triple_argument(const std::string& triple) {
#if LLVM_VERSION_MAJOR >= 21
  return llvm::Triple(triple);
#else
  return triple;
#endif
}

std::unique_ptr<llvm::TargetMachine> make_target_machine(const Machine& machine) {
  std::string problem;
  const auto triple = triple_argument(machine.triple);
  const llvm::Target* target = llvm::TargetRegistry::lookupTarget(triple, problem);
  if (target == nullptr) raise<DeviceError>("cpu: LLVM has no code generator: {}", problem);
  llvm::TargetOptions options;
  options.AllowFPOpFusion = llvm::FPOpFusion::Strict;
  return std::unique_ptr<llvm::TargetMachine>(
      target->createTargetMachine(triple, machine.cpu, machine.features, options, llvm::Reloc::PIC_,
                                  llvm::CodeModel::Small, llvm::CodeGenOptLevel::Less));
}

Isa isa_of(const llvm::MCSubtargetInfo& processor, bool has_vector_math) {
  const auto has = [&](const char* features) { return processor.checkFeatures(features); };
  Isa isa;
  if (processor.getTargetTriple().isAArch64()) isa = {128, 32, false, true, 'n'};
  if (processor.getTargetTriple().isX86()) {
    isa = has("+avx512f,+avx512bw,+avx512dq,+avx512vl") ? Isa{512, 32, true, true, 'e'}
          : has("+avx2,+fma")                           ? Isa{256, 16, false, true, 'd'}
                                                        : Isa{128, 16, false, false, 'b'};
    // Only AMD has SSE4a. On Zen 4, prefetching costs a long reduction a fifth of its speed.
    isa.follows_streams = isa.is_avx512 && has("+sse4a");
    isa.has_flush_mode = true;
  }
  isa.converts_float16 = processor.getTargetTriple().isAArch64() ||
                         (processor.getTargetTriple().isX86() && has("+f16c"));
  if (!has_vector_math) isa.vector_abi = 0;
  return isa;
}

/// Removes unreachable blocks and unused values, and promotes variables to registers. No other IR
/// optimisation is needed, since the emitter has already vectorised, hoisted and numbered values.
void tidy(llvm::Function& function) {
  llvm::removeUnreachableBlocks(function);
  std::vector<llvm::AllocaInst*> locals;
  for (llvm::Instruction& instruction : function.getEntryBlock()) {
    auto* local = llvm::dyn_cast<llvm::AllocaInst>(&instruction);
    if (local != nullptr && llvm::isAllocaPromotable(local)) locals.push_back(local);
  }
  llvm::DominatorTree dominators(function);
  llvm::PromoteMemToReg(locals, dominators);
  for (llvm::BasicBlock& block : llvm::reverse(function)) {
    for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::reverse(block))) {
      if (llvm::isInstructionTriviallyDead(&instruction)) instruction.eraseFromParent();
    }
  }
}

/// Has the processor take subnormal operands and results for zero while the function runs.
void run_in_flush_mode(llvm::Function& function) {
  constexpr std::uint32_t flush_results_and_operands = 0x8040;
  llvm::IRBuilder<> b(&function.getEntryBlock(), function.getEntryBlock().begin());
  llvm::Value* before = b.CreateAlloca(b.getInt32Ty());
  llvm::Value* during = b.CreateAlloca(b.getInt32Ty());
  b.CreateIntrinsic(llvm::Intrinsic::x86_sse_stmxcsr, {}, {before});
  b.CreateStore(b.CreateOr(b.CreateLoad(b.getInt32Ty(), before), flush_results_and_operands),
                during);
  b.CreateIntrinsic(llvm::Intrinsic::x86_sse_ldmxcsr, {}, {during});
  for (llvm::BasicBlock& block : function) {
    if (!llvm::isa<llvm::ReturnInst>(block.getTerminator())) continue;
    b.SetInsertPoint(block.getTerminator());
    b.CreateIntrinsic(llvm::Intrinsic::x86_sse_ldmxcsr, {}, {before});
  }
}

class Generator {
 public:
  Generator(const Machine& machine, CpuOutput output)
      : machine_(machine),
        output_(output),
        target_(make_target_machine(machine)),
        isa_(isa_of(*target_->getMCSubtargetInfo(), machine.has_vector_math)) {
    if (output == CpuOutput::llvm_ir) return;
    const auto type = output == CpuOutput::object ? llvm::CodeGenFileType::ObjectFile
                                                  : llvm::CodeGenFileType::AssemblyFile;
    if (target_->addPassesToEmitFile(passes_, stream_, nullptr, type))
      raise<DeviceError>("cpu: LLVM cannot write code for {}", machine.triple);
  }

  std::string compile(std::span<const Function> bodies, LaneMapping mapping) {
    llvm::LLVMContext context;
    context.setDiscardValueNames(output_ == CpuOutput::object);
    llvm::Module module("onepass", context);
    module.setTargetTriple(triple_argument(machine_.triple));
    module.setDataLayout(target_->createDataLayout());
    for (std::size_t i = 0; i < bodies.size(); ++i) {
      Function body = narrow_integers(bodies[i]);
      if (!isa_.converts_float16) body = emulate_float16(body);
      const bool has_mode = isa_.has_flush_mode && flushes_throughout(body);
      if (!has_mode) body = flush_in_software(body);
      emit_entry(module, entry_name(i), body, isa_, mapping);
      llvm::Function& entry = *module.getFunction(entry_name(i));
      tidy(entry);
      if (has_mode) run_in_flush_mode(entry);
    }
    choose_passes(module, bodies);

    bytes_.clear();
    if (llvm::verifyModule(module, &stream_)) internal_error(bytes_.str());
    if (output_ == CpuOutput::llvm_ir) {
      module.print(stream_, nullptr);
    } else {
      passes_.run(module);
    }
    compiled_ += module.getInstructionCount();
    return std::string(bytes_);
  }

  /// Whether the generator has compiled too much to be worth keeping: LLVM's passes never free the
  /// memory that their tables have grown to.
  [[nodiscard]] bool is_bloated() const {
    constexpr std::size_t most_instructions = 20'000;
    return compiled_ > most_instructions;
  }

 private:
  const Machine& machine_;
  CpuOutput output_;
  std::unique_ptr<llvm::TargetMachine> target_;
  Isa isa_;
  llvm::SmallString<0> bytes_;
  llvm::raw_svector_ostream stream_{bytes_};
  llvm::legacy::PassManager passes_;
  std::size_t compiled_ = 0;
};

}  // namespace

Isa isa_of(const Machine& machine) {
  return isa_of(*make_target_machine(machine)->getMCSubtargetInfo(), machine.has_vector_math);
}

std::string describe_compiler(const Machine& machine) {
  unsigned major = 0, minor = 0, patch = 0;
  LLVMGetVersion(&major, &minor, &patch);
  // Releases of libmvec differ in the functions that they have.
  return fmt::format("LLVM {}.{}.{} {} {} {} libmvec {}", major, minor, patch, machine.triple,
                     machine.cpu, machine.features,
                     machine.has_vector_math ? gnu_get_libc_version() : "none");
}

std::string compile_for_cpu(std::span<const Function> bodies, const Machine& machine,
                            CpuOutput output, LaneMapping mapping) {
  const StrictFloats strict;
  if (&machine != &host_machine() || output != CpuOutput::object)
    return Generator(machine, output).compile(bodies, mapping);

  // Keep an idle generator for reuse, since setting one up takes longer than compiling a small
  // kernel. A generator serves one thread at a time.
  static std::atomic<Generator*> idle;
  std::unique_ptr<Generator> generator(idle.exchange(nullptr));
  if (generator == nullptr) generator = std::make_unique<Generator>(machine, output);
  std::string object = generator->compile(bodies, mapping);
  if (!generator->is_bloated()) generator.reset(idle.exchange(generator.release()));
  return object;
}

}  // namespace onepass::detail::inline codegen
