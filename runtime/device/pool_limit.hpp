#pragma once

#include <cstddef>

namespace onepass::detail::inline runtime {

/// While this object lives, the host's pool keeps at most `bytes` of free memory.
class PoolLimit {
 public:
  explicit PoolLimit(std::size_t bytes);
  PoolLimit(const PoolLimit&) = delete;
  PoolLimit& operator=(const PoolLimit&) = delete;
  ~PoolLimit();

 private:
  std::size_t bytes_;
};

}  // namespace onepass::detail::inline runtime
