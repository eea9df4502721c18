#pragma once

#include "runtime/device.hpp"

namespace onepass::detail {

class CpuGrid final : public GridProgram {
 public:
  explicit CpuGrid(const Function& /*thread*/) {}
  static std::string source(const Function& /*thread*/) { internal_error("no grid kernels"); }
  std::unique_ptr<Outcome> run(const Grid& /*grid*/, const Call& /*call*/) const override {
    internal_error("no grid kernels");
  }
};

}  // namespace onepass::detail
