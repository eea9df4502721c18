// Each call that looks at other rows becomes a stage that adds a scratch column, and that column
// takes the call's place in the text. What is left is elementwise, and so a step. For example,
// `cumsum(x) / sum(x)` becomes a scan into `a`, a total into `b`, and the step `a / b`.
#include "data/dataset/queries/formulas.hpp"

#include <algorithm>
#include <atomic>
#include <ranges>

#include "data/dataset/queries/carried.hpp"
#include "data/dataset/queries/columns.hpp"
#include "data/dataset/queries/summary.hpp"
#include "data/dataset/schema.hpp"
#include "data/formats/row_filter.hpp"

namespace onepass::detail::inline data::datasets {
namespace {

using formula::Formula;

/// A stage that adds columns. It is skipped if none of them is needed.
Pipeline adding(const Pipeline& input, const std::vector<std::string>& names, const Stage& add) {
  Pipeline output = input.staged([=](Run& run, const Needed& needed) {
    const auto is_needed = [&](const std::string& name) {
      return !needed || needed->contains(name);
    };
    return input.names == nullptr || std::ranges::any_of(names, is_needed)
               ? add(run, needed)
               : run.rows(input, needed);
  });
  for (const std::string& name : names) output.add_name(name);
  return output;
}

Pipeline with_carried(const Pipeline& input, const std::string& name, const Call& call) {
  return adding(input, {name},
                [=, used = Formula(call.text).names()](Run& run, const Needed& needed) {
                  const auto add = call.reach == formula::Reach::scan ? with_scan : with_window;
                  return add(run.rows(input, with_names(needed, used)), name, call);
                });
}

/// Repeats each reduction for every row. They all share one earlier pass.
Pipeline with_totals(const Pipeline& input, const NamedFormulas& reductions) {
  if (reductions.empty()) return input;
  std::vector<std::string> names;
  for (const auto& reduction : reductions) names.push_back(reduction.first);
  const formula::Aggregation aggregation({}, reductions);
  return adding(input, names, [=, key = new_key()](Run& run, const Needed& needed) {
    const Table totals =
        run.remembered(key, [&] { return just(aggregated(run, input, aggregation)); })->at(0);
    return mapped(run.rows(input, needed), [=](Table part) {
      const Positions first = repeated(0, part.rows(), target_of(part));
      for (const std::string& name : names)
        TableAccess::set(part, name, rows_at(TableAccess::find(totals, name), first));
      return part;
    });
  });
}

/// An elementwise formula over the scratch columns of a pipeline.
struct Rewritten {
  Pipeline pipeline;
  std::string text;
  std::vector<std::string> scratch{};

  std::string new_scratch() {
    return scratch.emplace_back(scratch_name(std::to_string(scratch.size())));
  }
};

Rewritten rewritten(const Pipeline& input, const Formula& whole) {
  Rewritten result{input, std::string(whole.text())};
  Calls calls = calls_in(whole, input);
  if (calls.needs_all_rows) {
    const std::string name = result.new_scratch();
    result.pipeline = with_computed(input, name, [=](Run& run) {
      Table values;
      TableAccess::set(
          values, name,
          formula::evaluate_within(collected(run.rows(input, whole.names())), {}, whole));
      return just(values);
    });
    result.text = in_backquotes(name);
  }
  for (; !calls.innermost.empty(); calls = calls_in(Formula(result.text), result.pipeline)) {
    NamedFormulas reductions;
    std::vector<std::pair<std::string, Call>> carried;
    // From the right, so that the offsets of the others stay true.
    for (const Call& call : calls.innermost | std::views::reverse) {
      const std::string name = result.new_scratch();
      result.text.replace(call.offset, call.text.size(), in_backquotes(name));
      if (call.reach == formula::Reach::mergeable) {
        reductions.emplace_back(name, call.text);
      } else {
        carried.emplace_back(name, call);
      }
    }
    result.pipeline = with_totals(result.pipeline, reductions);
    for (const auto& [name, call] : carried)
      result.pipeline = with_carried(result.pipeline, name, call);
  }
  return result;
}

/// The files, less the parts in which their statistics show that the filter keeps no row.
std::shared_ptr<const Source> pruned_source(const Pipeline& plain, std::string_view text) {
  const Source& source = *plain.source;
  RowFilter filter(std::string(text), *plain.names);
  if (!source.states_types || filter.conjuncts.empty()) return plain.source;
  std::vector<std::string> names;
  names.reserve(filter.columns.size());
  for (const WantedColumn& column : filter.columns) names.push_back(column.name);
  Ranks alone(nullptr);
  Schema schema(source, names);
  schema.start(alone);
  filter.bind(table_of(source.files[0].table->read({}, schema.columns())), *plain.names);

  std::vector<SourceFile> files = source.files;
  std::atomic<bool> skips_any = false;
  for_each_file(files.size(), [&](std::size_t i) {
    if (auto fewer = files[i].table->pruned(filter.conjuncts)) {
      files[i].table = std::move(fewer);
      skips_any = true;
    }
  });
  return skips_any ? std::make_shared<const Source>(source, std::move(files)) : plain.source;
}

}  // namespace

void require_names(const Pipeline& input, std::string_view operation, const Formula& formula) {
  const Table no_columns;
  for (const formula::Step& step : formula.steps()) {
    if (step.kind != formula::Step::Kind::name || input.names == nullptr) continue;
    const auto& name = std::get<std::string>(step.token.value);
    try {
      // A name that is no column may be a constant, such as `pi`.
      if (!input.has(name)) {
        evaluate_in(formula::scope_of(no_columns), Formula(step.token.spelling),
                    formula::Wanted::array);
        continue;
      }
    } catch (const KeyError&) {  // NOLINT(bugprone-empty-catch): the error below is clearer.
    }
    input.require(operation, name);
  }
}

Pipeline with_computed(const Pipeline& input, const std::string& name,
                       std::function<Stream(Run&)> compute) {
  return adding(input, {name},
                [=, compute = std::move(compute), key = new_key()](Run& run, const Needed& needed) {
                  const std::shared_ptr<const Spill> values =
                      run.remembered(key, [&] { return compute(run); });
                  return with_values(run.rows(input, needed), name, rows_in(values));
                });
}

Pipeline with_formula(const Pipeline& input, const std::string& name, const Formula& formula) {
  const Rewritten rest = rewritten(input, formula);
  const Formula elementwise(rest.text);
  Names columns = elementwise.names();
  std::erase_if(columns, [&](const std::string& each) { return !rest.pipeline.has(each); });
  Step step;
  step.function = [=](Table table) {
    if (std::ranges::all_of(columns,
                            [&](const std::string& each) { return table.contains(each); })) {
      TableAccess::set(table, name, formula::evaluate_within(table, {}, elementwise));
    } else if (table.contains(name)) {
      // Its operands were not read, so nothing needs it, and the old values must not stand in. A
      // last column stays under another name, for the number of rows.
      table = TableAccess::names(table).size() > 1 ? table.drop({name})
                                                   : table.rename({{name, scratch_name("rows")}});
    }
    return table;
  };
  step.needs = [=](Needed needed) {
    return needed && needed->erase(name) > 0 ? with_names(needed, columns) : needed;
  };
  Pipeline output = rest.pipeline.then(std::move(step));
  output.add_name(name);
  return dropping(output, rest.scratch);
}

Pipeline filtered(const Pipeline& input, const Formula& formula) {
  Rewritten rest = rewritten(input, formula);
  if (rest.pipeline.is_plain()) rest.pipeline.source = pruned_source(input, rest.text);
  Step step;
  step.function = [text = rest.text](const Table& table) { return table.filter(text); };
  step.needs = [used = Formula(rest.text).names()](const Needed& needed) {
    return with_names(needed, used);
  };
  return dropping(rest.pipeline.then(std::move(step)), rest.scratch);
}

}  // namespace onepass::detail::inline data::datasets

namespace onepass {

Dataset Dataset::with_column(std::string_view name, std::string_view formula) const {
  return group_by({}).with_column(name, formula);
}

Dataset Dataset::filter(std::string_view formula) const { return group_by({}).filter(formula); }

}  // namespace onepass
