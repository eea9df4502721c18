// A function's instructions as CUDA statements. What surrounds them is up to the kind of kernel.
#pragma once

#include <string>
#include <string_view>

#include "codegen/cuda/source.hpp"

namespace onepass::detail::inline codegen {

/// The type of a value, and of an element in memory: a bool is stored as a byte.
std::string_view cuda_type(DType type);
std::string_view cuda_element_type(DType type);

/// Whether they ask for fast maths, and have no strict sum or product that it could change.
bool may_contract(std::span<const Function> functions);

/// Lines of code, indented by their braces.
class Code {
 public:
  template <class... Args>
  void line(fmt::format_string<Args...> format, Args&&... args) {
    append(fmt::format(format, std::forward<Args>(args)...));
  }

  /// Declares the table's type if it needs one, and gives the kernel's parameter for it. Its words
  /// are then `table.words`.
  std::string declare_table(CudaSource& source, std::size_t words, std::size_t parameter_limit);

  /// With the definitions that it uses.
  [[nodiscard]] std::string finish() const;

 private:
  void append(std::string_view line);

  std::string text_;
  std::size_t depth_ = 0;
};

/// Expects the arguments in `args`.
class Printer {
 public:
  Printer(const Function& function, Code& code)
      : function_(function), code_(code), regions_(function) {}
  virtual ~Printer() = default;

  void print();

 protected:
  /// Prints the instructions that depend on the kind of kernel. False leaves one to this class.
  virtual bool print_special(Id id) = 0;

  [[nodiscard]] std::string name(Id id) const;
  [[nodiscard]] std::string operands(Id id, std::size_t first = 0) const;
  void define(Id id, std::string_view expression);
  [[nodiscard]] std::string element(Id access) const;
  /// Prints a load from, or a store to, the element that `element` names. `read` wraps its name.
  void print_load(Id id, const std::string& element, std::string_view read = "{}");
  void print_store(Id id, const std::string& element);

  const Function& function_;
  Code& code_;

 private:
  void print_statement(Id id);
  void print_leave(Id id);
  [[nodiscard]] std::string expression(Id id) const;

  Regions regions_;
  std::vector<Id> labelled_;
};

}  // namespace onepass::detail::inline codegen
