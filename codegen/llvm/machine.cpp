#include "codegen/llvm/machine.hpp"

#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/TargetParser/Host.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <utility>

#include "ir/core/types.hpp"

namespace onepass::detail::inline codegen {
namespace {

/// A level of x86-64, and the features that it adds to those before it.
struct CpuLevel {
  std::string_view name;
  std::string_view cpu;
  std::string_view features;
};

constexpr std::array<CpuLevel, 3> levels{{
    {"sse2", "x86-64", "+sse2"},
    {"avx2", "x86-64-v3", "+avx2,+fma,+bmi,+bmi2,+f16c,+lzcnt,+movbe,+popcnt,+sse4.2"},
    {"avx512", "x86-64-v4", "+avx512f,+avx512bw,+avx512cd,+avx512dq,+avx512vl"},
}};

llvm::SmallVector<llvm::StringRef> words_of(std::string_view list) {
  llvm::SmallVector<llvm::StringRef> words;
  llvm::StringRef(list).split(words, ',', -1, false);
  return words;
}

void require(const Machine& processor, const CpuLevel& wanted) {
  const auto present = words_of(processor.features);
  for (const CpuLevel* level = levels.data(); level <= &wanted; ++level) {
    for (const llvm::StringRef feature : words_of(level->features)) {
      if (std::ranges::find(present, feature) != present.end()) continue;
      raise<DeviceError>(
          "cpu: ONEPASS_CPU asks for {}, but this processor ({}) lacks {}; choose less, or unset "
          "it",
          wanted.name, processor.cpu, std::string_view(feature.drop_front()));
    }
  }
}

Machine this_processor() {
  std::string features;
  for (const auto& feature : llvm::sys::getHostCPUFeatures()) {
    features += fmt::format("{}{}{}", features.empty() ? "" : ",", feature.second ? '+' : '-',
                            std::string_view(feature.first()));
  }
  return {llvm::sys::getProcessTriple(), llvm::sys::getHostCPUName().str(), features, true};
}

}  // namespace

Machine restricted(Machine processor, std::string_view choice) {
  bool has_level = false;
  for (const std::string_view word : words_of(choice)) {
    if (word == "scalar-math") {
      processor.has_vector_math = false;
      continue;
    }
    const auto* level = std::ranges::find(levels, word, &CpuLevel::name);
    if (std::exchange(has_level, true) || (level == levels.end() && word != "native")) {
      raise<DeviceError>(
          "cpu: ONEPASS_CPU is \"{}\"; set it to one of native, sse2, avx2 and avx512, to "
          "scalar-math, or to both with a comma between",
          choice);
    }
    if (level == levels.end()) continue;
    require(processor, *level);
    processor.cpu = level->cpu;
    processor.features.clear();
  }
  return processor;
}

const Machine& host_machine() {
  static const Machine host = [] {
    const char* choice = std::getenv("ONEPASS_CPU");
    Machine machine = restricted(this_processor(), choice != nullptr ? choice : "");
    llvm::InitializeNativeTarget();
    llvm::InitializeNativeTargetAsmPrinter();
    return machine;
  }();
  return host;
}

}  // namespace onepass::detail::inline codegen
