#include "data/dataset/pipeline.hpp"

#include <algorithm>

#include "runtime/support/nearest.hpp"

namespace onepass::detail::inline data {

datasets::Needed datasets::with_names(Needed needed, const Names& more) {
  if (needed) needed->insert(more.begin(), more.end());
  return needed;
}

bool Pipeline::has(std::string_view name) const {
  return names != nullptr && std::ranges::find(*names, name) != names->end();
}

void Pipeline::require(std::string_view operation, std::string_view name) const {
  if (names != nullptr && !has(name)) {
    raise<KeyError>(R"(Dataset::{}: there is no column "{}"; the nearest is "{}")", operation, name,
                    nearest(name, *names));
  }
  if (is_plain()) source->require(std::array{std::string(name)});
}

Pipeline Pipeline::then(datasets::Step step) const {
  Pipeline next = *this;
  step.before = last;
  next.last = std::make_shared<const datasets::Step>(std::move(step));
  return next;
}

Pipeline Pipeline::staged(datasets::Stage rows) const {
  Pipeline next = *this;
  next.stage = std::make_shared<const datasets::Stage>(std::move(rows));
  next.last = nullptr;
  return next;
}

void Pipeline::add_name(const std::string& name) {
  if (names == nullptr || has(name)) return;
  auto more = std::make_shared<std::vector<std::string>>(*names);
  more->push_back(name);
  names = std::move(more);
}

datasets::Needed Pipeline::needed_for(datasets::Needed needed) const {
  for (const datasets::Step* step = last.get(); step != nullptr; step = step->before.get())
    needed = step->needs(needed);
  return needed;
}

Pipeline Pipeline::narrowed(const datasets::Needed& needed) const {
  const datasets::Needed of_files = needed_for(needed);
  if (!of_files) return *this;
  std::vector<std::string> read = *inputs;
  std::erase_if(read, [&](const std::string& name) { return !of_files->contains(name); });
  if (read.empty()) {
    // To count the rows, take the first column that all files have, if there is one.
    const auto found = std::ranges::find_if(*inputs, [&](const std::string& name) {
      return std::ranges::all_of(source->files, [&](const datasets::SourceFile& file) {
        return std::ranges::binary_search(*file.names, name) && file.table->can_read(name);
      });
    });
    read.push_back(found != inputs->end() ? *found : inputs->front());
  }
  Pipeline next = *this;
  next.inputs = std::make_shared<const std::vector<std::string>>(std::move(read));
  return next;
}

}  // namespace onepass::detail::inline data
