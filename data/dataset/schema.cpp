#include "data/dataset/schema.hpp"

#include <algorithm>

#include "data/dataset/message.hpp"
#include "data/table/columns.hpp"
#include "frontend/array/nodes.hpp"

namespace onepass::detail::inline data::datasets {
namespace {

using MaybeType = std::optional<ColumnType>;

constexpr ColumnType text_type{ColumnKind::text, DType::int32};
constexpr ColumnType real_type{ColumnKind::number, DType::float64};

/// A type's place in the order in which inferred types widen. Times come after numbers because a
/// chunk of blank cells looks like float64.
int breadth(const MaybeType& type) {
  if (!type) return -1;
  if (type->kind == ColumnKind::number) return static_cast<int>(type->type);
  return type->kind == ColumnKind::time ? 100 : type->kind == ColumnKind::duration ? 101 : 102;
}

/// The next type to try, after cells that did not fit `refused` were read as `needed`.
ColumnType widened(ColumnType refused, ColumnType needed) {
  if (breadth(needed) > breadth(refused)) return needed;
  return breadth(refused) < breadth(real_type) ? real_type : text_type;
}

std::string message_of(const std::vector<WantedColumn>& columns) {
  std::string message;
  for (const WantedColumn& column : columns) {
    put(message, column.type.has_value());
    put(message, column.type.value_or(ColumnType{}));
  }
  return message;
}

MaybeType take_type(MessageReader& reader) {
  const bool is_known = reader.take<bool>();
  const auto type = reader.take<ColumnType>();
  return is_known ? MaybeType(type) : std::nullopt;
}

}  // namespace

Schema::Schema(const Source& source, const std::vector<std::string>& names)
    : source_(source), had_blanks_(names.size()) {
  for (const std::string& name : names) columns_.push_back({name});
}

void Schema::start(Ranks& ranks) {
  const std::string message = ranks.broadcast(0, [&] {
    source_.recall_types(columns_);
    return message_of(columns_);
  });
  MessageReader reader(message);
  for (WantedColumn& column : columns_) column.type = take_type(reader);
  is_final_ = std::ranges::all_of(columns_, [](auto& column) { return column.type.has_value(); });
  if (!is_final_ && source_.states_types) take_stated_types(ranks);
}

void Schema::take_stated_types(Ranks& ranks) {
  for (WantedColumn& column : columns_) column.type.reset();
  const std::vector<std::string> messages = ranks.all_gather([&] {
    std::string message;
    for (std::size_t i = ranks.rank; i < source_.files.size(); i += ranks.size) {
      for (const HostColumn& column : source_.files[i].table->read({}, columns_).columns)
        put(message, column.type);
    }
    return message;
  });
  std::vector<MessageReader> readers(messages.begin(), messages.end());
  std::vector<std::vector<DType>> seen(columns_.size());
  for (std::size_t file = 0; file < source_.files.size(); ++file) {
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      const auto own = readers[file % ranks.size].take<ColumnType>();
      const ColumnType others = columns_[i].type.value_or(own);
      if (own.kind != others.kind) {
        raise<TypeError>(R"({}: column "{}" is {} in {}, but {} in {}; scan those files apart, or )"
                         "select other columns",
                         source_.operation, columns_[i].name, name_of(own),
                         source_.files[file].path, name_of(others), source_.files[0].path);
      }
      if (std::ranges::count(seen[i], own.type) == 0) seen[i].push_back(own.type);
      columns_[i].type = {own.kind, common_type(seen[i])};
    }
  }
  finalise();
}

void Schema::finalise() {
  is_final_ = true;
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    if (had_blanks_[i] && !columns_[i].type) columns_[i].type = text_type;
  }
  source_.remember_types(columns_);
}

bool Schema::admit(const Table& rows, const std::vector<bool>& blanks, const SourceFile& file) {
  bool fits = true;
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    if (blanks[i]) {
      had_blanks_[i] = true;
      continue;
    }
    const ColumnType needed = TableAccess::columns(rows)[i].type();
    if (had_blanks_[i] && !columns_[i].type && needed != text_type) fits = false;
    const ColumnType wanted = columns_[i].type.value_or(needed);
    if (needed != wanted && (is_final_ || wanted == text_type)) {
      raise<TypeError>(R"({}: column "{}" is {} in {}, and would lose digits as the {} that other )"
                       "files need; scan those files apart, or select other columns",
                       source_.operation, columns_[i].name, name_of(needed), file.path,
                       name_of(wanted));
    }
    fits = fits && needed == wanted;
    columns_[i].type = needed == wanted ? wanted : widened(wanted, needed);
  }
  has_widened_ = has_widened_ || !fits;
  return fits;
}

bool Schema::agree(Ranks& ranks) {
  const bool has_widened = std::exchange(has_widened_, false);
  const std::vector<std::string> messages = ranks.all_gather([&] {
    std::string own;
    put(own, has_widened);
    own += message_of(columns_);
    for (std::size_t i = 0; i < columns_.size(); ++i)
      put<bool>(own, had_blanks_[i] && !columns_[i].type);
    return own;
  });
  bool is_same = true;
  had_blanks_.assign(columns_.size(), false);
  for (const std::string& message : messages) {
    MessageReader reader(message);
    if (reader.take<bool>()) is_same = false;
    for (WantedColumn& column : columns_) {
      const MaybeType theirs = take_type(reader);
      if (theirs && column.type && *theirs != *column.type) is_same = false;
      if (breadth(theirs) > breadth(column.type)) column.type = theirs;
    }
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      if (reader.take<bool>()) had_blanks_[i] = true;
    }
  }
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    if (had_blanks_[i] && columns_[i].type.value_or(text_type) != text_type) is_same = false;
  }
  return is_same;
}

}  // namespace onepass::detail::inline data::datasets
