// The function that this thread is tracing.
#pragma once

#include <onepass/detail/trace.hpp>
#include <onepass/options.hpp>
#include <vector>

#include "ir/kernel/builder.hpp"

namespace onepass::detail::inline frontend {

struct KernelNotes;

class Trace {
 public:
  // docs/limits.md states these numbers.
  static constexpr Id max_instructions = 1 << 21;
  static constexpr int max_depth = 1000;

  /// The trace is the thread's current one while it lives.
  Trace(const Options& options, KernelNotes& notes, bool is_kernel);
  Trace(const Trace&) = delete;
  Trace& operator=(const Trace&) = delete;
  ~Trace();

  /// Throws `TraceError` if nothing is being traced. `what` names the caller in the message.
  static Trace& current(std::string_view what);
  /// Also throws inside `vectorize`.
  static Trace& current_kernel(std::string_view what);
  /// The same, for what depends on the layout of threads, which a function of rows does not choose.
  static Trace& current_grid(std::string_view what);

  Builder builder;
  KernelNotes& notes;
  const bool is_kernel;

  /// Where `break_` and `continue_` go, innermost last.
  struct Loop {
    Value whole;
    Value iteration;
  };
  std::vector<Loop> loops;
  /// A function that `return_` leaves.
  struct Call {
    Value block;
    /// A variable for each field of its result.
    std::vector<Value> results{};
    bool is_declared = false;
    bool returns_early = false;
    /// The values of its C++ `return`.
    std::vector<Value> last_values{};
  };
  /// Null outside of `vectorize` and `traced`.
  Call* call = nullptr;
  /// How many bodies of `if_` and loops are open.
  int depth = 0;

  /// The value that the handle names. Throws if it is out of scope, or belongs to another trace.
  Value resolve(Traced handle);
  Traced handle(Value value) const { return {number_, value.id}; }

  Value read(const TracedOperand& operand);
  /// Converts it too. A plain number that the type cannot hold is a `ValueError` about `what`.
  Value read_as(const TracedOperand& operand, DType type, std::string_view what);
  /// A new variable. `from_atomic` marks a value that was made by running an atomic just now.
  Traced declare(Value initial, bool from_atomic = false);
  [[nodiscard]] bool runs_atomic(const TracedOperand& operand) const;

  /// Whether anything was recorded from this position on, beyond copying arguments.
  [[nodiscard]] bool did_something_since(Id first) const;

  /// Closes the scope of all that `body` declares, even if it throws.
  void scoped(FunctionRef<void()> body);
  /// Closes the scope of all that was declared from `first` on.
  void end_scope(Id first) { set_marks(first, Mark::out_of_scope); }

 private:
  enum class Mark : std::uint8_t { none, from_atomic, out_of_scope };

  [[nodiscard]] Mark mark(Id id) const { return id < marks_.size() ? marks_[id] : Mark::none; }
  void set_marks(Id first, Mark mark);

  Trace* outer_;
  std::uint32_t number_;
  std::vector<Mark> marks_;
};

/// Throws unless a function's parameter can hold an array of the type. `place` counts from 0.
void check_argument_fits(std::string_view function, std::size_t place, DType given,
                         DType parameter);

}  // namespace onepass::detail::inline frontend
