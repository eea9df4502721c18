// Arrow's statuses and exceptions as our errors.
#pragma once

#include <arrow/result.h>
#include <arrow/status.h>
#include <parquet/exception.h>

#include <onepass/error.hpp>

namespace onepass::detail::inline data::parquet_format {

inline void check(const arrow::Status& status) {
  if (status.ok()) return;
  if (status.IsOutOfMemory() && status.message().find("cap exceeded") == std::string::npos)
    throw MemoryError(status.message());
  if (status.IsOutOfMemory())
    throw LimitError("it expands to more than the memory that this process may have; scan it");
  if (status.IsCapacityError()) throw LimitError(status.message());
  throw IoError(status.message());
}

template <class T>
T checked(arrow::Result<T> result) {
  check(result.status());
  return std::move(result).ValueUnsafe();
}

/// Only the upper layers of libparquet return statuses. The others throw.
template <class F>
auto guarded(const F& work) try {
  return work();
} catch (const Error&) {
  throw;
} catch (const std::bad_alloc&) {
  throw MemoryError("Arrow has run out of memory");
} catch (const parquet::ParquetStatusException& error) {
  check(error.status());
  throw;
} catch (const std::exception& error) {
  throw IoError(error.what());
}

}  // namespace onepass::detail::inline data::parquet_format
