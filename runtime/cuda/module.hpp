// One kernel, compiled and loaded on a card, and one call of it.
#pragma once

#include <onepass/detail/recycler.hpp>
#include <span>

#include "codegen/cuda/source.hpp"
#include "runtime/cuda/fault_slots.hpp"
#include "runtime/cuda/memory.hpp"

namespace onepass::detail::inline runtime::cuda {

struct KernelCall;

class Module {
 public:
  /// `shared_bytes` is the dynamic shared memory of every launch.
  Module(MemorySpace& space, const CudaSource& source, std::int64_t shared_bytes = 0);

  /// How large a block may be, given the kernel's registers.
  [[nodiscard]] std::int64_t max_block_threads() const { return max_block_threads_; }
  /// How many blocks of that size the whole card runs at once.
  [[nodiscard]] std::int64_t resident_blocks(int block_threads) const;
  /// No two modules of a process have the same.
  [[nodiscard]] std::uint64_t serial() const { return serial_; }
  /// The code stays loaded while a copy of this lives.
  [[nodiscard]] const std::shared_ptr<void>& code() const { return module_; }

  /// A call with this table. If that is over the parameter limit, it is copied to the device.
  [[nodiscard]] KernelCall call(const Triple& blocks, const Triple& block,
                                std::span<const std::uint64_t> table, Stream stream) const;

 private:
  friend struct KernelCall;

  void load(const std::string& image);

  MemorySpace& space_;
  bool table_is_by_value_;
  std::int64_t shared_bytes_;
  std::uint64_t serial_;
  std::shared_ptr<void> module_;
  Handle function_ = nullptr;
  int max_block_threads_ = 0;
};

struct KernelCall {
  /// What the driver needs for a launch or a node of a graph. It points into the call.
  class Parameters {
   public:
    explicit Parameters(const KernelCall& call);
    Parameters(const Parameters&) = delete;
    Parameters& operator=(const Parameters&) = delete;

    KernelNodeParameters node;

   private:
    std::array<const void*, 2> pointers_;
  };

  /// Queues it. This must be inside an `Ordering::submit` of its memories and of `table_copy`.
  void launch(Stream stream) const;
  /// Queues it after the last uses of the memories. `report` may be null. Needs a `StreamScope`.
  void submit(std::span<const std::shared_ptr<Memory>> memories, Stream stream,
              FaultReport* report) const;

  const Module* module = nullptr;
  Triple blocks{};
  Triple block{};
  CudaHead head{};
  std::vector<std::uint64_t, Recycler<std::uint64_t>> table{};
  /// If it is not null, the table is only its address.
  std::shared_ptr<Memory> table_copy{};
};

}  // namespace onepass::detail::inline runtime::cuda
