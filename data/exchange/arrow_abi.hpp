// The layout of the Arrow C data and stream interfaces, which is frozen. A struct whose `release`
// is null is empty, and any may be moved by copying it and emptying the original.
#pragma once

#include <array>
#include <cstdint>
#include <onepass/dtype.hpp>
#include <utility>

struct ArrowSchema {
  const char* format;
  const char* name;
  const char* metadata;
  std::int64_t flags;
  std::int64_t n_children;
  ArrowSchema** children;
  ArrowSchema* dictionary;
  void (*release)(ArrowSchema*);
  void* private_data;
};

struct ArrowArray {
  std::int64_t length;
  /// -1 if nobody has counted.
  std::int64_t null_count;
  std::int64_t offset;
  std::int64_t n_buffers;
  std::int64_t n_children;
  /// The first buffer is the validity bitmap, with a set bit for each row that is not null. It may
  /// be a null pointer if no row is null.
  const void** buffers;
  ArrowArray** children;
  ArrowArray* dictionary;
  void (*release)(ArrowArray*);
  void* private_data;
};

/// `get_schema` and `get_next` return 0, or an `errno`. An empty `ArrowArray` marks the end.
struct ArrowArrayStream {
  int (*get_schema)(ArrowArrayStream*, ArrowSchema*);
  int (*get_next)(ArrowArrayStream*, ArrowArray*);
  const char* (*get_last_error)(ArrowArrayStream*);
  void (*release)(ArrowArrayStream*);
  void* private_data;
};

namespace onepass::detail::inline data::arrow {

inline constexpr std::int64_t nullable = 2;

/// Arrow's format strings, indexed by `DType`. Empty for the types that Arrow lacks.
inline constexpr std::array number_formats{"b", "c", "s", "i", "l", "C", "S", "I",
                                           "L", "f", "g", "",  "",  "e", ""};
static_assert(number_formats.size() == std::size(dtype_table));

/// Owns one of the three structs, and releases it unless it has been moved out.
template <class Struct>
class Held {
 public:
  Held() = default;
  explicit Held(Struct* from) {
    if (from == nullptr) return;
    value_ = *from;
    from->release = nullptr;
  }
  Held(Held&& other) noexcept : Held(other.get()) {}
  Held& operator=(Held other) noexcept {
    std::swap(value_, other.value_);
    return *this;
  }
  ~Held() {
    if (!is_empty()) value_.release(&value_);
  }

  [[nodiscard]] bool is_empty() const { return value_.release == nullptr; }
  [[nodiscard]] Struct* get() { return &value_; }
  Struct* operator->() { return &value_; }
  const Struct& operator*() const { return value_; }
  [[nodiscard]] Struct take() { return std::exchange(value_, {}); }

 private:
  Struct value_{};
};

}  // namespace onepass::detail::inline data::arrow
