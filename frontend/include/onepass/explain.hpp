// What `eval` would do, without doing it.
#pragma once

#include <cstdint>
#include <iosfwd>
#include <memory>
#include <onepass/eval.hpp>
#include <string>
#include <vector>

namespace onepass {

class Plan;

namespace detail::inline frontend {

struct Explanation;
struct KernelFacts;

ONEPASS_API onepass::Plan explain_request(const Request& request);
ONEPASS_API std::string draw_request(const Request& request);

}  // namespace detail::inline frontend

/// The kernels that `eval` would launch. It holds none of the arrays, and is cheap to copy.
class ONEPASS_API Plan {
 public:
  /// One launch.
  class ONEPASS_API Kernel {
   public:
    struct Operation {
      /// Such as "mul", "sum", or the `Options::name` of a vectorized function.
      std::string name;
      std::int64_t count = 0;

      bool operator==(const Operation&) const = default;
    };

    /// A few words, such as "sum of sub, mul".
    [[nodiscard]] std::string label() const;
    [[nodiscard]] Target target() const;
    /// The operations fused into the kernel, in the order of first use.
    [[nodiscard]] std::vector<Operation> operations() const;
    /// How many loops (stages) the kernel is cut into, and how many different pieces of code
    /// (bodies) the stages share.
    [[nodiscard]] std::int64_t stages() const;
    [[nodiscard]] std::int64_t bodies() const;
    /// Each element counts once, however often it is used. For `take` this is an upper bound.
    [[nodiscard]] std::int64_t bytes_read() const;
    [[nodiscard]] std::int64_t bytes_written() const;
    /// Why fusion stopped here.
    [[nodiscard]] std::string reason() const;
    /// Likely mistakes that cost time, each with its remedy.
    [[nodiscard]] std::vector<std::string> hints() const;

    /// The loops of a reduction or scan, one on each line: tasks, cache blocks, packed operands and
    /// register tiles. For an elementwise kernel, the boxes that writes and joins split it into, if
    /// any.
    [[nodiscard]] std::string loops() const;
    /// The kernel in the library's own IR.
    [[nodiscard]] std::string ir() const;
    /// The generated code: LLVM IR for the CPU, and CUDA C++ for cuda. It needs no device. Targets
    /// plan differently, so for another target this is the source of the kernels that would do the
    /// same work there.
    [[nodiscard]] std::string source(Target target) const;
    /// Like `source`, but as this processor's assembly, or as PTX, which needs NVRTC.
    [[nodiscard]] std::string assembly(Target target) const;

   private:
    friend class Plan;
    Kernel(std::shared_ptr<const detail::Explanation> explanation, std::size_t number);
    [[nodiscard]] const detail::KernelFacts& facts() const;

    std::shared_ptr<const detail::Explanation> explanation_;
    std::size_t number_;
  };

  /// In the order in which they would run.
  [[nodiscard]] const std::vector<Kernel>& kernels() const& { return kernels_; }
  /// A copy, so that a loop over `explain(a).kernels()` is safe.
  [[nodiscard]] std::vector<Kernel> kernels() const&& { return kernels_; }

  [[nodiscard]] std::string to_string() const;

 private:
  friend Plan detail::explain_request(const detail::Request& request);
  explicit Plan(const std::shared_ptr<const detail::Explanation>& explanation);

  std::shared_ptr<const detail::Explanation> explanation_;
  std::vector<Kernel> kernels_;
};

ONEPASS_API std::ostream& operator<<(std::ostream& out, const Plan& plan);

/// What `eval` would do with the same arguments. It runs nothing and changes nothing.
template <class... X>
[[nodiscard]] Plan explain(const X&... results) {
  return detail::explain_request(detail::request_for({}, results...));
}

template <class... X>
[[nodiscard]] Plan explain(const Options& options, const X&... results) {
  return detail::explain_request(detail::request_for(detail::float_mode_of(options), results...));
}

/// Like `explain`, but as a drawing in Graphviz's language, with a cluster for each kernel.
template <class... X>
[[nodiscard]] std::string to_dot(const X&... results) {
  return detail::draw_request(detail::request_for({}, results...));
}

template <class... X>
[[nodiscard]] std::string to_dot(const Options& options, const X&... results) {
  return detail::draw_request(detail::request_for(detail::float_mode_of(options), results...));
}

}  // namespace onepass
