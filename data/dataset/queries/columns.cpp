// Where a pipeline's names are known, they have been checked, and a step gets only the columns that
// are needed. Elsewhere it gets all, and checks the names itself.
#include "data/dataset/queries/columns.hpp"

#include <algorithm>

namespace onepass::detail::inline data::datasets {
namespace {

Pipeline selecting(const Pipeline& input, const std::vector<std::string>& names) {
  Pipeline output = input;
  output.names = std::make_shared<const std::vector<std::string>>(names);
  if (input.is_plain()) {
    output.inputs = output.names;
    return output;
  }
  Step step;
  step.function = [names, is_checked = input.names != nullptr](const Table& table) {
    std::vector<std::string> present = names;
    if (is_checked)
      std::erase_if(present, [&](const std::string& name) { return !table.contains(name); });
    return present.empty() && !names.empty() ? table : table.select(present);
  };
  step.needs = [names](const Needed& needed) {
    Names kept(names.begin(), names.end());
    if (needed)
      std::erase_if(kept, [&](const std::string& name) { return !needed->contains(name); });
    // Without a column there would be no rows.
    if (kept.empty()) kept.insert(names[0]);
    return Needed(kept);
  };
  return output.then(std::move(step));
}

}  // namespace

Pipeline dropping(const Pipeline& input, const std::vector<std::string>& names) {
  if (names.empty()) return input;
  if (input.names == nullptr)
    return input.then({nullptr, [names](const Table& table) { return table.drop(names); }});
  std::vector<std::string> kept = *input.names;
  std::erase_if(kept, [&](const std::string& name) { return std::ranges::count(names, name) > 0; });
  if (kept.empty()) throw ValueError("Dataset::drop: no column would be left; keep at least one");
  return selecting(input, kept);
}

}  // namespace onepass::detail::inline data::datasets

namespace onepass {

using detail::DatasetAccess;
using detail::Pipeline;

Dataset Dataset::select(const std::vector<std::string>& names) const {
  if (names.empty()) throw ValueError("Dataset::select: no column is named; name at least one");
  const Pipeline& input = DatasetAccess::pipeline(*this);
  std::set<std::string_view> seen;
  for (const std::string& name : names) {
    input.require("select", name);
    if (!seen.insert(name).second)
      detail::raise<KeyError>("Dataset::select: column \"{}\" is named twice; name each once",
                              name);
  }
  return DatasetAccess::dataset(detail::datasets::selecting(input, names));
}

Dataset Dataset::drop(const std::vector<std::string>& names) const {
  const Pipeline& input = DatasetAccess::pipeline(*this);
  for (const std::string& name : names) {
    // A column that only some files have may be dropped.
    if (!input.has(name)) input.require("drop", name);
  }
  return DatasetAccess::dataset(detail::datasets::dropping(input, names));
}

Dataset Dataset::rename(const detail::Renaming& changes) const {
  using namespace detail::datasets;
  Pipeline output = DatasetAccess::pipeline(*this);
  for (const auto& change : changes) output.require("rename", change.first);
  const bool is_checked = output.names != nullptr;
  if (is_checked)
    output.names =
        std::make_shared<const std::vector<std::string>>(detail::renamed(*output.names, changes));
  Step step;
  step.function = [=](const Table& table) {
    detail::Renaming present = changes;
    if (is_checked)
      std::erase_if(present, [&](const auto& change) { return !table.contains(change.first); });
    return table.rename(present);
  };
  step.needs = [changes](const Needed& needed) -> Needed {
    if (!needed) return needed;
    Names old_names = *needed;
    for (const auto& [old_name, new_name] : changes) old_names.erase(new_name);
    for (const auto& [old_name, new_name] : changes) {
      if (needed->contains(new_name)) old_names.insert(old_name);
    }
    return old_names;
  };
  return DatasetAccess::dataset(output.then(std::move(step)));
}

}  // namespace onepass
