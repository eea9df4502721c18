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
    constant,  ///< An `Expr` that holds `value`.
    plain,     ///< `value` itself, as an operand, a loop's bound or the value of an update.
    variable,  ///< `number` says which.
    counter,   ///< Of the loop that lies `number` levels out from the innermost.
    apply,
    cast,    ///< Of the value, unless `op` is `bit_cast`.
    lookup,  ///< An element of the constant table.
    // Only in kernels:
    geometry,  ///< Along the axis `number`.
    lane,
    parameter,  ///< The scalar argument.
    length,     ///< Of `line`.
    line,       ///< An element of the argument with one axis.
    table,      ///< An element of the argument with two.
    local,
    own,    ///< An element of the thread's column of the output.
    field,  ///< `number` of the record `from[index]`, or without an operand of the thread's own.
    // Only in tallies:
    element,  ///< Of the bins, or of shared memory if `number` is 1.
    extent,   ///< Of the first axis of the bins.
  };

  Kind kind = Kind::constant;
  DType type = DType::int32;
  std::vector<Term> operands{};
  Op op = Op::add;
  Geometry geometry = Geometry::grid;
  int number = 0;
  Exact value = 0;

  bool operator==(const Term&) const = default;
};

enum class Collective : std::uint8_t {
  shuffle,
  shuffle_up,
  shuffle_down,
  shuffle_xor,
  ballot,
  warp_any,
  warp_all,
  warp_sum,
  warp_min,
  warp_max,
  block_sum,
  block_min,
  block_max,
  block_scan,
  exclusive_scan,
};

/// Of a reduction or a scan. For any other, `where`.
constexpr Op operator_of(Collective what) {
  using enum Collective;
  if (what < warp_sum) return Op::where;
  if (what == warp_min || what == block_min) return Op::minimum;
  return what == warp_max || what == block_max ? Op::maximum : Op::add;
}

struct Statement {
  enum class Kind : std::uint8_t {
    assign,    ///< {value}
    swap,      ///< With the variable `number`.
    scope,     ///< {value}, with which a new variable hides the old one in the body.
    branch,    ///< {condition}. With a `number` of 1, a lone branch in `otherwise` is an `else_if`.
    for_loop,  ///< {begin, end}, in steps of `number`, or in a tally of a third term.
    while_loop,  ///< {condition}
    break_,
    continue_,
    draw,          ///< {} for `uniform`, or {low, high} for `integers`. `number` is the `DType`.
    call,          ///< {result} of the body, which is made with `traced`.
    return_value,  ///< {value}, from the innermost `call`, or else from the function.
    // Only in kernels:
    set_field,  ///< {value}, in the field `number` of the thread's own record.
    /// {value} or {value, index}. Reads the thread's own record or `from[index]`, runs the body,
    /// and stores all that it read as the thread's own, but with the value in the field `number`.
    set_record,
    return_,
    set_local,  ///< {index, value}
    store,      ///< {row, value}, in the thread's column of the output.
    atomic,     ///< {row, value}, in the column after those of the threads.
    exchange,   ///< {value, thread}: each thread shares a value, and takes that of another.
    barrier,
    warp_exchange,  ///< As `exchange`, within the warp and with `sync_warp`.
    collective,     ///< {value, lane}. `number` is the `Collective`.
    fence,          ///< Of the block if `number` is 1.
    /// Only at the very end: the last thread to get there adds up the first row of the output.
    last_sum,
    // Only in tallies:
    update,  ///< {element, value}. Without a value it is `++` or `--`, postfix if `number` is 1.
  };

  Kind kind;
  std::vector<Term> terms{};
  int variable = 0;
  int number = 0;
  std::vector<Statement> body{};
  std::vector<Statement> otherwise{};
  /// Of an update. With `store`, that is a plain assignment.
  Op op = Op::add;
  /// The value of the `++` or `--` goes to the first variable.
  bool is_ticket = false;

  [[nodiscard]] bool has_else_if() const {
    return number == 1 && otherwise.size() == 1 && otherwise[0].kind == Kind::branch;
  }
  bool operator==(const Statement&) const = default;
};

/// A struct, and how the two views of it lie in memory.
struct Record {
  std::vector<DType> fields{};
  /// It comes last, and has the type of the first field.
  bool has_unlisted_member = false;
  int from_stride = 1;
  int to_stride = 1;
  /// The kernel has `from` as a constant table.
  bool from_is_constant = false;

  bool operator==(const Record&) const = default;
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
  // Only in the themes `routines`, `records` and `rows`, which always have a table:
  DType constant_type = DType::int32;
  Values constants{};
  /// The option `flush_denormals`.
  bool flushes = false;
  /// The launch decides the extents of shared memory, and the local array lies there too.
  bool is_sized_at_launch = false;
  /// If it has fields, the launch gives the bytes of the records that it writes.
  Record record{};
  /// The signature of a function of rows has their length as a number.
  bool has_fixed_length = false;

  [[nodiscard]] bool has_records() const { return !record.fields.empty(); }
  [[nodiscard]] bool has(Statement::Kind kind) const;
  [[nodiscard]] bool has_locals() const;
  bool operator==(const Code&) const = default;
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
    /// Picks from `palette`: by chance, or in turn and `amount` times each. Without a palette,
    /// integers from `-amount` to `amount`.
    input,
    memory,  ///< The user's own, filled as an input is. Its name is that of no array.
    arange,  ///< Reshaped.
    full,    ///< {number}
    apply,
    cast,       ///< Of the values, unless `op` is `bit_cast`.
    index,      ///< {array, positions...}, which have no axes and replace the first integer picks.
    reshape,    ///< To `list`.
    transpose,  ///< By `list`.
    broadcast,
    windows,  ///< Of `amount` elements.
    take,     ///< {array, indices}
    concatenate,
    stack,
    assign,  ///< {array, values, positions...}. With an `amount`, an `IndexError` is caught.
    roll,    ///< By `list`, along `axis` and those after it.
    pad,     ///< {array, number}. `list` has the widths, and `amount` is the mode.
    put,     ///< {array, values, indices}, with the `amount` of an `assign`.
    add_at,  ///< The same.
    reduce,  ///< Over `list`.
    scan,
    rolling,  ///< Over `amount` elements.
    matmul,
    call,     ///< `code` as a vectorized function.
    fold,     ///< Its `reduce`.
    launch,   ///< {line, table, number}. `list` is the threads, x and y, and perhaps the blocks.
    rows,     ///< {line, table, numbers}, and perhaps the output. `code` as a function of rows.
    tally,    ///< {line, bins, number}. A launch that updates the bins, and `amount` shared ones.
    update,   ///< {a, b}: `a += b` or `a -= b`.
    replace,  ///< {a, b}: `a = a + b` or `a = a - b`.
    // The first operand of these four is memory. `list` is the start and the stride of a span.
    borrow,
    refill,        ///< The user writes all of it.
    copy_to,       ///< {memory, array}
    kernel_write,  ///< {memory, array}
    copy,
    copy_out,  ///< Through the user's column-major memory.
    // The body of a loop lies between these two, and its names mean nothing outside.
    begin,    ///< {count, first state...}. Its name is the counter's.
    end,      ///< {begin, next state...}. Its name is that of no array.
    state,    ///< {begin}. `axis` says which.
    result,   ///< {end}. The same, after the last trip.
    item,     ///< The element at `amount`, as an array with no axes.
    attempt,  ///< An `eval` that may raise `IndexError`, which must harm no other array.
    eval,
    read,
  };
  /// A `compiled` body is called once for each trip.
  enum class Loop : std::uint8_t { plain, compiled, iterate, iterate_while };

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
  /// With -1, a roll or a scatter works on the flattened array.
  int axis = 0;
  std::int64_t amount = 0;
  std::int64_t ddof = 0;
  bool keeps_axes = false;
  /// An input is then borrowed, and a kernel's output transposed.
  bool is_column_major = false;
  /// Whether an op is applied to `Array<>`.
  bool is_untyped = false;
  Values palette{};
  Code code{};
  Loop loop = Loop::plain;

  [[nodiscard]] bool is_scatter() const { return kind == Kind::put || kind == Kind::add_at; }
  [[nodiscard]] bool is_write() const { return kind == Kind::assign || is_scatter(); }
  [[nodiscard]] std::optional<int> axis_if_any() const {
    return axis < 0 ? std::nullopt : std::optional(axis);
  }
  /// The operand that replaces the first integer pick.
  [[nodiscard]] std::size_t first_position() const { return kind == Kind::assign ? 2 : 1; }
  [[nodiscard]] bool is_launch() const { return kind >= Kind::launch && kind <= Kind::tally; }
  [[nodiscard]] bool has_kernel_of(const Step& other) const {
    return kind == other.kind && code == other.code && amount == other.amount &&
           shape.size() == other.shape.size();
  }
  [[nodiscard]] bool takes_memory() const {
    return kind >= Kind::borrow && kind <= Kind::kernel_write;
  }
  /// Whether it gives an array or memory.
  [[nodiscard]] bool has_result() const {
    return takes_memory() ? kind == Kind::borrow : kind < Kind::attempt;
  }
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
  /// For the thread at this place along the axis.
  [[nodiscard]] std::int64_t geometry(Geometry what, int axis, std::int64_t place) const;

  bool has_blocks;
  std::array<std::int64_t, 2> block;
  std::array<std::int64_t, 2> all;
};

/// Whether no later step uses the name.
bool is_last_use(const Program& program, std::size_t step, int name);

/// What `guvectorize` is told for a step of `rows`.
std::string signature_of(const Step& rows);

/// The place of the step that ends the loop which begins here.
std::size_t end_of(const Program& program, std::size_t begin);
/// Throws `Invalid` unless loops nest, and each name is used where it means something.
void check_scopes(const Program& program);

std::string_view name_of(Fold fold);

}  // namespace onepass::fuzz
