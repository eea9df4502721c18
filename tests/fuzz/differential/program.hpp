// A program as plain data, so that it can be run, shrunk and printed.
#pragma once

#include <onepass/detail/fold.hpp>
#include <onepass/thread.hpp>
#include <stdexcept>
#include <vector>

#include "frontend/language/twin.hpp"

namespace onepass::fuzz {

using detail::Fold;
using detail::Geometry;
using detail::Op;
using test::Exact;
using test::Typed;
using test::Values;

/// The length of a thread's local array, and the number of rows that a kernel writes.
inline constexpr int cell_count = 6;
/// The most passes of a `while_loop`.
inline constexpr int most_passes = 4;

/// An expression in traced code.
struct Term {
  enum class Kind : std::uint8_t {
    constant,
    variable,  ///< `number` says which.
    counter,   ///< Of the loop that lies `number` levels out from the innermost.
    apply,
    cast,
    // Only in kernels:
    geometry,   ///< Along the axis `number`.
    parameter,  ///< The scalar argument.
    length,     ///< Of `line`.
    line,       ///< An element of the argument with one axis.
    table,      ///< An element of the argument with two.
    local,
    own,  ///< An element of the thread's column of the output.
  };

  Kind kind = Kind::constant;
  DType type = DType::int32;
  std::vector<Term> operands{};
  Op op = Op::add;
  Geometry geometry = Geometry::grid;
  int number = 0;
  Exact value = 0;
};

struct Statement {
  enum class Kind : std::uint8_t {
    assign,      ///< {value}
    swap,        ///< With the variable `number`.
    scope,       ///< {value}, with which a new variable hides the old one in the body.
    branch,      ///< {condition}
    for_loop,    ///< {begin, end}, in steps of `number`.
    while_loop,  ///< {condition}
    break_,
    continue_,
    // Only in kernels:
    return_,
    set_local,  ///< {index, value}
    store,      ///< {row, value}, in the thread's column of the output.
    atomic,     ///< {row, value}, in the column after those of the threads.
    exchange,   ///< {value, thread}: each thread shares a value, and takes that of another.
    barrier,
  };

  Kind kind;
  std::vector<Term> terms{};
  int variable = 0;
  int number = 0;
  std::vector<Statement> body{};
  std::vector<Statement> otherwise{};
};

/// A kernel, or a function whose parameters are its first two variables and whose result is its
/// last. Other variables start as 0.
struct Code {
  std::vector<DType> variables{};
  std::vector<Statement> body{};
  // Only in kernels:
  DType line = DType::int32;
  DType table = DType::int32;
  DType out = DType::int32;
  /// Of the local and the shared array.
  DType cells = DType::int32;
  /// A kernel has one kind, so that the order of its threads does not matter.
  Op atomic = Op::atomic_add;

  [[nodiscard]] bool has(Statement::Kind kind) const;
  [[nodiscard]] bool has_locals() const;
};

/// The result of the step with this name, or else a plain number.
struct Operand {
  int name = -1;
  Typed number{DType::int32};

  [[nodiscard]] bool is_array() const { return name >= 0; }
};

/// One line of a program. An array is given up at its last use, so that its memory can be reused.
struct Step {
  enum class Kind : std::uint8_t {
    input,   ///< Picks from `palette`, or else integers from `-amount` to `amount`.
    arange,  ///< Reshaped.
    full,    ///< {number}
    apply,
    cast,
    index,
    reshape,    ///< To `list`.
    transpose,  ///< By `list`.
    broadcast,
    windows,  ///< Of `amount` elements.
    take,     ///< {array, indices}
    concatenate,
    stack,
    assign,  ///< {array, values}
    reduce,  ///< Over `list`.
    scan,
    rolling,  ///< Over `amount` elements.
    call,     ///< `code` as a vectorized function.
    fold,     ///< Its `reduce`.
    launch,   ///< {line, table, number}. `list` is the threads, x and y, and perhaps the blocks.
    copy,
    copy_out,  ///< Through the user's column-major memory.
    eval,
    read,
  };

  Kind kind;
  std::vector<Operand> operands{};
  /// Of the result as it was generated. Only a step that makes them up from nothing relies on
  /// these.
  DType type = DType::int32;
  Shape shape{};
  int name = 0;

  Op op = Op::add;
  Fold fold = Fold::sum;
  Shape list{};
  test::Picks picks{};
  int axis = 0;
  std::int64_t amount = 0;
  std::int64_t ddof = 0;
  bool keeps_axes = false;
  /// An input is then borrowed, and a kernel's output transposed.
  bool is_column_major = false;
  Values palette{};
  Code code{};
};

using Program = std::vector<Step>;

/// The program is malformed, or its results are not defined. Shrinking makes many such.
struct Invalid : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The number of threads along x and y, and the size of a block, which `over` leaves open.
struct Threads {
  explicit Threads(const Step& launch);

  [[nodiscard]] std::int64_t count() const { return all[0] * all[1]; }
  [[nodiscard]] std::int64_t in_block() const { return block[0] * block[1]; }

  bool has_blocks;
  std::array<std::int64_t, 2> block;
  std::array<std::int64_t, 2> all;
};

/// Whether no later step uses the name.
bool is_last_use(const Program& program, std::size_t step, int name);

std::string_view name_of(Fold fold);

}  // namespace onepass::fuzz
