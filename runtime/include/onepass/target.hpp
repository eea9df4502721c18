// Where arrays live and computations run.
#pragma once

#include <cstdint>
#include <iosfwd>
#include <onepass/detail/export.hpp>

namespace onepass {

namespace detail::inline runtime {
enum class TargetKind : std::uint8_t { cpu, cuda, interpreter };
}

class Target {
 public:
  static const Target cpu;
  static const Target cuda;
  /// Slow and plain: the reference for the other two.
  static const Target interpreter;

  /// The CPU.
  constexpr Target() = default;

  /// The same target on another card.
  [[nodiscard]] constexpr Target device(int number) const {
    Target other = *this;
    other.device_ = number;
    return other;
  }

  /// The same target, with its work queued on a `cudaStream_t` or `CUstream`.
  [[nodiscard]] constexpr Target stream(void* handle) const {
    Target other = *this;
    other.stream_ = handle;
    return other;
  }

  [[nodiscard]] constexpr int device() const { return device_; }
  [[nodiscard]] constexpr void* stream() const { return stream_; }

  constexpr bool operator==(const Target&) const = default;

 private:
  friend constexpr detail::TargetKind kind_of(Target target) { return target.kind_; }
  constexpr explicit Target(detail::TargetKind kind) : kind_(kind) {}

  detail::TargetKind kind_ = detail::TargetKind::cpu;
  int device_ = 0;
  void* stream_ = nullptr;
};

inline constexpr Target Target::cpu{detail::TargetKind::cpu};
inline constexpr Target Target::cuda{detail::TargetKind::cuda};
inline constexpr Target Target::interpreter{detail::TargetKind::interpreter};

ONEPASS_API std::ostream& operator<<(std::ostream& out, Target target);

/// The target that the environment variable `ONEPASS_TARGET` names, else the CPU.
[[nodiscard]] ONEPASS_API Target default_target();

/// Whether work can run on the target. If not, using it throws a `DeviceError` that says why.
[[nodiscard]] ONEPASS_API bool available(Target target);

/// Waits for the target's work, and throws any error that this thread's kernels have yet to report.
ONEPASS_API void synchronize(Target target);
/// The same for the default stream of every device in use.
ONEPASS_API void synchronize();

}  // namespace onepass
