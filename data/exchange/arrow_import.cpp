#include <onepass/arrow.hpp>
#include <system_error>
#include <unordered_set>

#include "data/exchange/arrow_chunk.hpp"

namespace onepass {
namespace detail::inline data::arrow {
namespace {

void require_held(bool is_empty, std::string_view what) {
  if (!is_empty) return;
  raise<ValueError>("from_arrow: the {} is a null pointer or has been released; export it again",
                    what);
}

std::vector<Field> fields_of(const Held<ArrowSchema>& held) {
  require_held(held.is_empty(), "schema");
  const ArrowSchema& schema = *held;
  const std::string_view format = schema.format != nullptr ? schema.format : "";
  if (format != "+s") {
    raise<TypeError>(
        R"(from_arrow: the format is "{}", not a record batch's "+s"; put the array into one)",
        printable(format));
  }
  std::vector<Field> fields;
  std::unordered_set<std::string> names;
  for (std::int64_t i = 0; i < schema.n_children; ++i) {
    require_held(schema.children == nullptr || schema.children[i] == nullptr ||
                     schema.children[i]->release == nullptr,
                 "schema of a column");
    const Field& field = fields.emplace_back(*schema.children[i]);
    if (!names.insert(field.name).second) field.refuse<KeyError>("comes twice; rename one first");
  }
  return fields;
}

/// Collects all batches before it chooses the columns' types, so that a null in a late batch cannot
/// silently round the integers of an early one.
class Importer {
 public:
  explicit Importer(const Held<ArrowSchema>& schema)
      : fields_(fields_of(schema)), chunks_(fields_.size()) {}

  void add(Held<ArrowArray> held) {
    require_held(held.is_empty(), "batch");
    const Batch batch = std::make_shared<Held<ArrowArray>>(std::move(held));
    const ArrowArray& rows = **batch;
    if (rows.n_children != std::ssize(fields_)) {
      raise<ValueError>("from_arrow: the schema has {} columns, but a batch has {}", fields_.size(),
                        rows.n_children);
    }
    if (rows.length < 0 || rows.offset < 0 || (rows.n_children > 0 && rows.children == nullptr) ||
        (rows.n_buffers > 0 && rows.buffers == nullptr)) {
      raise<ValueError>(
          "from_arrow: a batch of length {} at offset {} is not one that Arrow allows", rows.length,
          rows.offset);
    }
    if (rows.length == 0) return;
    for (std::size_t i = 0; i < fields_.size(); ++i) chunks_[i].emplace_back(fields_[i], batch, i);
  }

  [[nodiscard]] Table finish() const {
    Table table;
    for (std::size_t i = 0; i < fields_.size(); ++i)
      TableAccess::set(table, fields_[i].name, read_column(fields_[i], chunks_[i]));
    return table;
  }

 private:
  std::vector<Field> fields_;
  /// By column.
  std::vector<std::vector<Chunk>> chunks_;
};

template <class Struct>
Held<Struct> pull(Held<ArrowArrayStream>& stream, int (*get)(ArrowArrayStream*, Struct*)) {
  Struct result{};
  const int error = get(stream.get(), &result);
  if (error == 0) return Held(&result);
  const char* reason = stream->get_last_error(stream.get());
  raise<IoError>("from_arrow: the stream has failed: {}",
                 reason != nullptr ? reason : std::generic_category().message(error));
}

}  // namespace
}  // namespace detail::inline data::arrow

using namespace detail::arrow;

Table from_arrow(ArrowSchema* schema, ArrowArray* batch) {
  Held rows(batch);
  Importer importer{Held(schema)};
  importer.add(std::move(rows));
  return importer.finish();
}

Table from_arrow(ArrowArrayStream* stream) {
  Held source(stream);
  require_held(source.is_empty(), "stream");
  Importer importer(pull(source, source->get_schema));
  for (;;) {
    Held batch = pull(source, source->get_next);
    if (batch.is_empty()) return importer.finish();
    importer.add(std::move(batch));
  }
}

}  // namespace onepass
