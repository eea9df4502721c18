// Compiles CUDA source with NVRTC into an image that the driver can load.
#pragma once

#include <string>
#include <vector>

#include "codegen/cuda/nvrtc_api.hpp"

namespace onepass::detail::inline codegen {

/// Versions are numbered as by the driver: 12.4 is 12040.
constexpr int cuda_version(int major, int minor) { return 1000 * major + 10 * minor; }
constexpr int major_of(int version) { return version / 1000; }
std::string version_text(int version);

struct Architecture {
  /// 90 for compute capability 9.0.
  int number = 0;
  /// Whether `number` is the card's own. If so the output is a cubin. Otherwise it is PTX, which
  /// the driver translates for the newer card.
  bool is_exact = false;
};

class Nvrtc {
 public:
  /// Prefers the newest release whose code this driver can run. Throws `DeviceError`.
  explicit Nvrtc(int driver_version);

  [[nodiscard]] int version() const { return version_; }
  /// Throws `DeviceError` if the card is too old.
  [[nodiscard]] Architecture architecture_for(int capability) const;

  /// Any number of threads may compile at once.
  [[nodiscard]] std::string compile(const std::string& source, Architecture architecture,
                                    bool may_contract) const;

 private:
  NvrtcApi api_;
  int version_ = 0;
  std::vector<int> architectures_;
};

}  // namespace onepass::detail::inline codegen
