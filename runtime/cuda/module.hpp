// One kernel, compiled and loaded on a card.
#pragma once

#include <span>

#include "codegen/cuda/source.hpp"
#include "runtime/cuda/memory.hpp"

namespace onepass::detail::inline runtime::cuda {

class Module {
 public:
  /// `shared_bytes` is the dynamic shared memory of every launch.
  Module(MemorySpace& space, const CudaSource& source, std::int64_t shared_bytes);

  /// How large a block may be, given the kernel's registers.
  [[nodiscard]] std::int64_t max_block_threads() const { return max_block_threads_; }
  /// How many blocks of that size the whole card runs at once.
  [[nodiscard]] std::int64_t resident_blocks(int block_threads) const;

  /// A kernel's last parameter, for work on one stream.
  class Table {
   public:
    /// `words` must outlive it.
    Table(const Module& module, std::span<const std::uint64_t> words, Stream stream);
    Table(const Table&) = delete;
    Table& operator=(const Table&) = delete;
    ~Table();

    [[nodiscard]] const void* parameter() const {
      return copy_ != nullptr ? static_cast<const void*>(&copy_->data) : words_;
    }

   private:
    MemorySpace& space_;
    Stream stream_;
    const void* words_;
    /// On the device, if the table is over the parameter limit.
    std::shared_ptr<Memory> copy_;
  };

  /// Needs the context to be current.
  void launch(const Triple& blocks, const Triple& block, std::span<const void* const> parameters,
              Stream stream) const;

 private:
  struct Unload {
    Context* context;
    void operator()(Handle module) const;
  };

  void load(const std::string& image);

  MemorySpace& space_;
  bool table_is_by_value_;
  std::int64_t shared_bytes_;
  std::unique_ptr<void, Unload> module_;
  Handle function_ = nullptr;
  int max_block_threads_ = 0;
};

}  // namespace onepass::detail::inline runtime::cuda
