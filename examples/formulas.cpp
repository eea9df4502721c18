// Applies formulas from the command line to a file. They are unknown until the program runs, and
// still become machine code that goes over the data once.
//
//   formulas sales.csv 'gross = `net price` * 1.19' 'share = gross / sum(gross)' --output out.h5
#include <filesystem>
#include <map>
#include <onepass/onepass.hpp>
#include <span>
#include <string>
#include <vector>

#include "command_line.hpp"

using namespace onepass;

namespace {

enum class Format { csv, npy, hdf5 };

Format format_of(const std::string& path) {
  const std::filesystem::path extension = std::filesystem::path(path).extension();
  if (extension == ".csv") return Format::csv;
  if (extension == ".npy") return Format::npy;
  if (extension == ".h5" || extension == ".hdf5") return Format::hdf5;
  throw UsageError(fmt::format("a file's name must end in .csv, .npy or .h5, unlike '{}'", path));
}

struct Assignment {
  std::string name;
  std::string formula;
};

std::string trimmed(const std::string& text) {
  const std::size_t first = text.find_first_not_of(' ');
  if (first == std::string::npos) return "";
  return text.substr(first, text.find_last_not_of(' ') + 1 - first);
}

/// A formula that is given no name is its own.
Assignment assignment_of(const std::string& argument) {
  const std::size_t sign = argument.find('=');
  if (sign == std::string::npos || argument[sign + 1] == '=') return {argument, argument};
  const std::string name = trimmed(argument.substr(0, sign));
  const std::string formula = trimmed(argument.substr(sign + 1));
  if (name.size() > 2 && name.front() == '`' && name.find('`', 1) == name.size() - 1)
    return {name.substr(1, name.size() - 2), formula};
  const bool is_name = !name.empty() && name.find_first_of("<>!(`'\"") == std::string::npos;
  return is_name ? Assignment{name, formula} : Assignment{argument, argument};
}

/// A single number fills the column.
void set_column(Table& table, const std::string& name, const Array<>& values) {
  table.set(name, values.shape().empty() ? broadcast_to(values, {table.rows()}) : values);
}

void write(const std::string& path, const Table& table, const Array<>& last) {
  switch (format_of(path)) {
    case Format::csv: write_csv(path, table); break;
    case Format::npy: write_npy(path, last); break;
    case Format::hdf5: write_hdf5(path, table); break;
  }
  fmt::print("Wrote {}\n", path);
}

Table apply_to_table(Table table, std::span<const std::string> arguments, const std::string& output,
                     Target target) {
  for (const std::string& name : table.names()) {
    if (table.kind(name) == ColumnKind::number) table.set(name, table[name].to(target));
  }
  Array<> result;
  for (const std::string& argument : arguments) {
    const auto [name, formula] = assignment_of(argument);
    result = evaluate(formula, table);  // Nothing runs yet.
    if (result.shape().empty()) fmt::print("{} = {}\n", name, result);
    set_column(table, name, result);
  }
  if (output.empty()) {
    eval(table);  // All the new columns together.
    fmt::print("{}\n", table);
  } else {
    write(output, table, result);
  }
  return table;
}

void apply_to_array(const Array<>& array, std::span<const std::string> arguments,
                    const std::string& output) {
  const bool makes_table = !output.empty() && format_of(output) != Format::npy;
  std::map<std::string, Array<>> variables{{"x", array}};
  Table table;
  if (makes_table && array.shape().size() == 1) table.set("x", array);
  Array<> result;
  for (const std::string& argument : arguments) {
    const auto [name, formula] = assignment_of(argument);
    variables[name] = result = evaluate(formula, variables);
    if (output.empty()) fmt::print("{} = {}\n", name, result);
    if (makes_table && table.names().empty() && result.shape().empty()) result = result.flatten();
    if (makes_table) set_column(table, name, result);
  }
  if (!output.empty()) write(output, table, result);
}

bool run_sample(int rows, const std::string& output, Target target) {
  Table sample;
  sample.set("net price", arange(rows) % 40 * 0.25);
  sample.set("count", arange(rows) % 7);
  const std::vector<std::string> formulas{"total = `net price` * count",
                                          "due = where(2 < count <= 5, 0.5 * total, total)"};
  for (const std::string& formula : formulas) fmt::print("{}\n", formula);
  const auto due = apply_to_table(sample, formulas, output, target)["due"].to_vector<double>();

  for (int row = 0; row < rows; ++row) {
    const int count = row % 7;
    const double total = row % 40 * 0.25 * count;
    if (due[row] != (2 < count && count <= 5 ? 0.5 * total : total)) return false;
  }
  return true;
}

std::optional<bool> run(const std::vector<std::string>& arguments, const std::string& output,
                        const std::string& key, int rows, Target target) {
  if (!output.empty()) format_of(output);  // Before any work is done.
  if (arguments.empty()) return run_sample(rows, output, target);
  const std::string& input = arguments[0];
  const Format format = format_of(input);
  const auto formulas = std::span(arguments).subspan(1);
  if (formulas.empty()) throw UsageError("give a formula after the file, as in 'y = 2 * x'");

  if (format == Format::npy) {
    apply_to_array(read_npy(input).to(target), formulas, output);
  } else {
    apply_to_table(format == Format::csv ? read_csv(input) : read_hdf5(input, {.key = key}),
                   formulas, output, target);
  }
  return std::nullopt;
}

}  // namespace

int main(int argc, char** argv) {
  std::vector<std::string> arguments;
  std::string output;
  std::string key;
  int rows = 1'000'000;
  return run_example(
      argc, argv,
      {"Applies formulas to a CSV, HDF5 or NPY file, or with no file to a sample. Each may use "
       "the\n"
       "columns and the names before it. The array of an NPY file is called x.",
       {{"--output", &output, "a .csv or .h5 file for all columns, or .npy for the last result"},
        {"--key", &key, "the table to read, if an HDF5 file has several"},
        {"--rows", &rows, "rows of the sample"}},
       [&](Target target) { return run(arguments, output, key, rows, target); },
       &arguments,
       " [FILE 'NAME = FORMULA'...]"});
}
