#include "codegen/llvm/compiler.hpp"

#include <gnu/libc-version.h>
#include <llvm-c/Core.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/Transforms/Utils/Local.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

#include <atomic>

#include "codegen/llvm/long_code.hpp"
#include "codegen/llvm/simd.hpp"
#include "ir/strict_floats.hpp"

namespace onepass::detail {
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

/// A target machine is slow to set up and serves one thread at a time, so idle ones are kept.
class TargetMachineLease {
 public:
  explicit TargetMachineLease(const Machine& machine) : is_host_(&machine == &host_machine()) {
    if (is_host_) target_.reset(idle().exchange(nullptr));
    if (target_ == nullptr) target_ = make_target_machine(machine);
  }
  TargetMachineLease(const TargetMachineLease&) = delete;
  TargetMachineLease& operator=(const TargetMachineLease&) = delete;
  ~TargetMachineLease() {
    if (is_host_) target_.reset(idle().exchange(target_.release()));
  }

  llvm::TargetMachine* operator->() const { return target_.get(); }

 private:
  static std::atomic<llvm::TargetMachine*>& idle() {
    static std::atomic<llvm::TargetMachine*> spare;
    return spare;
  }

  bool is_host_;
  std::unique_ptr<llvm::TargetMachine> target_;
};

Isa isa_of(const llvm::MCSubtargetInfo& processor, bool has_vector_math) {
  const auto has = [&](const char* features) { return processor.checkFeatures(features); };
  Isa isa;
  if (processor.getTargetTriple().isAArch64()) isa = {128, 32, false, true, 'n'};
  if (processor.getTargetTriple().isX86()) {
    isa = has("+avx512f,+avx512bw,+avx512dq,+avx512vl") ? Isa{512, 32, true, true, 'e'}
          : has("+avx2,+fma")                           ? Isa{256, 16, false, true, 'd'}
                                                        : Isa{128, 16, false, false, 'b'};
  }
  if (!has_vector_math) isa.vector_abi = 0;
  return isa;
}

/// The emitter has already vectorised, hoisted and numbered values, so this is all that is left.
void tidy(llvm::Function& function) {
  llvm::removeUnreachableBlocks(function);
  std::vector<llvm::AllocaInst*> locals;
  for (llvm::Instruction& instruction : function.getEntryBlock()) {
    auto* local = llvm::dyn_cast<llvm::AllocaInst>(&instruction);
    if (local != nullptr && llvm::isAllocaPromotable(local)) locals.push_back(local);
  }
  llvm::DominatorTree dominators(function);
  llvm::PromoteMemToReg(locals, dominators);
}

}  // namespace

std::string describe_compiler(const Machine& machine) {
  unsigned major = 0, minor = 0, patch = 0;
  LLVMGetVersion(&major, &minor, &patch);
  // Releases of libmvec differ in the functions that they have.
  return fmt::format("LLVM {}.{}.{} {} {} {} libmvec {}", major, minor, patch, machine.triple,
                     machine.cpu, machine.features,
                     machine.has_vector_math ? gnu_get_libc_version() : "none");
}

std::string compile_for_cpu(std::span<const Function> bodies, const Machine& machine,
                            CpuOutput output, Lineup lineup) {
  const StrictFloats strict;
  const TargetMachineLease target(machine);
  llvm::LLVMContext context;
  context.setDiscardValueNames(output == CpuOutput::object);
  llvm::Module module("onepass", context);
  module.setTargetTriple(triple_argument(machine.triple));
  module.setDataLayout(target->createDataLayout());

  const Isa isa = isa_of(*target->getMCSubtargetInfo(), machine.has_vector_math);
  for (std::size_t i = 0; i < bodies.size(); ++i) {
    emit_entry(module, entry_name(i), bodies[i], isa, lineup);
    tidy(*module.getFunction(entry_name(i)));
  }
  keep_compile_time_linear(module);

  llvm::SmallString<0> bytes;
  llvm::raw_svector_ostream stream(bytes);
  if (llvm::verifyModule(module, &stream)) internal_error(bytes.str());
  if (output == CpuOutput::llvm_ir) {
    module.print(stream, nullptr);
  } else {
    llvm::legacy::PassManager passes;
    const auto type = output == CpuOutput::object ? llvm::CodeGenFileType::ObjectFile
                                                  : llvm::CodeGenFileType::AssemblyFile;
    if (target->addPassesToEmitFile(passes, stream, nullptr, type)) {
      raise<DeviceError>("cpu: LLVM cannot write code for {}", machine.triple);
    }
    passes.run(module);
  }
  return std::string(bytes);
}

}  // namespace onepass::detail
