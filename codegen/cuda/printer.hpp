// Prints a function's instructions as CUDA statements. Each kind of kernel prints the code around
// them.
#pragma once

#include <string>
#include <string_view>

#include "codegen/cuda/source.hpp"

namespace onepass::detail::inline codegen {

/// The type of a value, and of an element in memory: a bool is stored as a byte.
std::string_view cuda_type(DType type);
std::string_view cuda_element_type(DType type);

std::string cuda_literal(DType type, Bits bits);

/// Whether NVRTC may fuse multiplies and adds: the functions have floating-point sums or products,
/// and all of these are `fast_math`.
bool may_contract(std::span<const Function> functions);

/// Lines of code, indented by their braces.
class Code {
 public:
  template <class... Args>
  void line(fmt::format_string<Args...> format, Args&&... args) {
    append(fmt::format(format, std::forward<Args>(args)...));
  }

  /// Declares the type of the argument table, sets `source.table_is_by_value`, and returns the
  /// kernel's parameters. Generated code finds the words in `table.words`.
  std::string declare_table(CudaSource& source, std::size_t words, std::size_t parameter_limit);

  /// Returns the text, preceded by the prelude definitions that it uses.
  [[nodiscard]] std::string finish() const;

 private:
  void append(std::string_view line);

  std::string text_;
  std::size_t depth_ = 0;
};

/// Prints one function. The generated code expects its arguments in a variable `args`.
class Printer {
 public:
  Printer(const Function& function, Code& code)
      : function_(function), code_(code), regions_(function) {}
  virtual ~Printer() = default;

  void print();

 protected:
  /// Prints the instruction if it depends on the kind of kernel. Returns false to have the base
  /// class print it.
  virtual bool print_special(Id id) = 0;

  [[nodiscard]] std::string name(Id id) const;
  [[nodiscard]] std::string operands(Id id, std::size_t first = 0) const;
  void define(Id id, std::string_view expression);
  [[nodiscard]] std::string element(Id access) const;
  /// Prints a load from, or a store to, the lvalue `element`. `read` is a format string that wraps
  /// the lvalue, such as `load_read_only(&{})`.
  void print_load(Id id, const std::string& element, std::string_view read = "{}");
  void print_store(Id id, const std::string& element);

  const Function& function_;
  Code& code_;

 private:
  void print_statement(Id id);
  void print_leave(Id id);
  [[nodiscard]] std::string expression(Id id) const;

  Regions regions_;
  /// The regions that a `goto` leaves, and that so need a label after their end.
  std::vector<Id> labelled_;
};

}  // namespace onepass::detail::inline codegen
