#include <algorithm>
#include <onepass/arrow.hpp>
#include <onepass/create.hpp>
#include <onepass/dlpack.hpp>
#include <onepass/eval.hpp>
#include <onepass/formula.hpp>
#include <onepass/version.hpp>

#include "data/exchange/c_status.hpp"
#include "data/exchange/extents.hpp"
#include "data/table/columns.hpp"
#include "runtime/device/spans.hpp"
#include "runtime/eval/node.hpp"

using namespace onepass;
using namespace onepass::detail;

struct onepass_array : Array<> {
  explicit onepass_array(Array<> array) : Array<>(std::move(array)) {}
  using ArrayBase::write;

  [[nodiscard]] const Array<>& value() const { return *this; }
};

struct onepass_table {
  Table value;
};

namespace {

static_assert(ONEPASS_BOOL == static_cast<int>(DType::bool_) &&
              ONEPASS_COMPLEX128 == static_cast<int>(DType::complex128) &&
              ONEPASS_BFLOAT16 == static_cast<int>(DType::bfloat16) &&
              ONEPASS_BFLOAT16 + 1 == std::size(dtype_table));

/// Indexed by `onepass_target::kind`.
constexpr std::array targets{Target::cpu, Target::cuda, Target::interpreter};

Target target_of(CCall call, const onepass_target* given) {
  const auto [kind, device, stream] = *call.required(given, "target");
  if (kind < 0 || kind >= std::ssize(targets)) {
    raise<ValueError>(
        "{}: {} is no kind of target; use ONEPASS_CPU, ONEPASS_CUDA or ONEPASS_INTERPRETER",
        call.function, kind);
  }
  return targets[kind].device(device).stream(stream);
}

RawSpan span_of(CCall call, const onepass_span* given) {
  const auto& [data, dtype, rank, shape, strides, target] = *call.required(given, "span");
  if (dtype < 0 || dtype >= std::ssize(dtype_table)) {
    raise<ValueError>("{}: {} is no dtype; use one from ONEPASS_BOOL to ONEPASS_BFLOAT16",
                      call.function, dtype);
  }
  RawSpan span{.data = data,
               .type = static_cast<DType>(dtype),
               .shape = read_extents(call.function, rank, shape),
               .target = target_of(call, &target)};
  check_shape(call.function, span.shape, span.type);
  span.strides = strides != nullptr ? read_extents(call.function, rank, strides)
                                    : row_major_strides(span.shape);
  check_span(call.function, span);
  return span;
}

template <class T>
std::span<T* const> list_of(CCall call, T* const* items, std::int64_t count,
                            std::string_view name) {
  if (count < 0) raise<ValueError>("{}: the count is {}, below 0", call.function, count);
  for (std::int64_t i = 0; i < count; ++i) {
    if (call.required(items, name)[i] == nullptr)
      raise<ValueError>("{}: `{}[{}]` is a null pointer", call.function, name, i);
  }
  return {items, static_cast<std::size_t>(count)};
}

// The value is made before `result` is checked, so that a tensor or batch that it has taken over is
// released even if the check fails.
void give(CCall call, onepass_array** result, Array<> array) {
  call.required(result, "result");
  *result = new onepass_array(std::move(array));
}

void give(CCall call, onepass_table** result, Table table) {
  call.required(result, "result");
  *result = new onepass_table{std::move(table)};
}

const Array<>& value_of(CCall call, const onepass_array* array) {
  return call.required(array, "array")->value();
}

const Table& value_of(CCall call, const onepass_table* table) {
  return call.required(table, "table")->value;
}

}  // namespace

const char* onepass_version() { return version().data(); }

onepass_status onepass_synchronize(const onepass_target* target) {
  return guarded(__func__, [&](CCall call) { synchronize(target_of(call, target)); });
}

onepass_status onepass_array_borrow(const onepass_span* span, onepass_array** result) {
  return guarded(__func__, [&](CCall call) {
    give(call, result, Array<>(make_borrowed(span_of(call, span))));
  });
}

onepass_status onepass_array_from_dlpack(DLManagedTensorVersioned* tensor, void* stream,
                                         onepass_array** result) {
  return guarded(__func__, [&](CCall call) { give(call, result, from_dlpack(tensor, stream)); });
}

onepass_status onepass_array_from_legacy_dlpack(DLManagedTensor* tensor, void* stream,
                                                onepass_array** result) {
  return guarded(__func__, [&](CCall call) { give(call, result, from_dlpack(tensor, stream)); });
}

onepass_status onepass_array_to(const onepass_array* array, const onepass_target* target,
                                onepass_array** result) {
  return guarded(__func__, [&](CCall call) {
    give(call, result, value_of(call, array).to(target_of(call, target)));
  });
}

void onepass_array_free(onepass_array* array) { delete array; }

onepass_status onepass_array_dtype(const onepass_array* array, onepass_dtype* dtype) {
  return guarded(__func__, [&](CCall call) {
    *call.required(dtype, "dtype") = static_cast<onepass_dtype>(value_of(call, array).dtype());
  });
}

onepass_status onepass_array_shape(const onepass_array* array, int* rank, const int64_t** shape) {
  return guarded(__func__, [&](CCall call) {
    const Shape& extents = handle_of(value_of(call, array))->shape;
    call.required(shape, "shape");
    *call.required(rank, "rank") = static_cast<int>(extents.size());
    *shape = extents.begin();
  });
}

onepass_status onepass_array_target(const onepass_array* array, onepass_target* target) {
  return guarded(__func__, [&](CCall call) {
    const Target its = value_of(call, array).target();
    const auto kind = std::ranges::find(targets, its.device(0).stream(nullptr)) - targets.begin();
    *call.required(target, "target") = {static_cast<int>(kind), its.device(), its.stream()};
  });
}

onepass_status onepass_formula(const char* formula, int64_t count, const char* const* names,
                               onepass_array* const* arrays, onepass_array** result) {
  return guarded(__func__, [&](CCall call) {
    const std::span all_names = list_of(call, names, count, "names");
    const std::span all_arrays = list_of(call, arrays, count, "arrays");
    std::map<std::string, Array<>> named;
    for (std::size_t i = 0; i < all_names.size(); ++i) {
      if (!named.emplace(all_names[i], all_arrays[i]->value()).second)
        raise<KeyError>("{}: \"{}\" comes twice; give each name once", call.function, all_names[i]);
    }
    give(call, result, onepass::evaluate(call.required(formula, "formula"), named));
  });
}

onepass_status onepass_table_formula(const onepass_table* table, const char* formula,
                                     onepass_array** result) {
  return guarded(__func__, [&](CCall call) {
    give(call, result, onepass::evaluate(call.required(formula, "formula"), value_of(call, table)));
  });
}

onepass_status onepass_eval(int64_t count, onepass_array* const* arrays) {
  return guarded(__func__, [&](CCall call) {
    const std::span given = list_of(call, arrays, count, "arrays");
    evaluate_arrays(std::vector<const ArrayBase*>(given.begin(), given.end()), {});
  });
}

onepass_status onepass_array_copy_to(const onepass_array* array, const onepass_span* span) {
  return guarded(__func__, [&](CCall call) {
    call.required(array, "array")->write(call.function, span_of(call, span), false);
  });
}

onepass_status onepass_array_copy_to_and_free(onepass_array* array, const onepass_span* span) {
  const std::unique_ptr<onepass_array> owned(array);
  return guarded(__func__, [&](CCall call) {
    call.required(array, "array")->write(call.function, span_of(call, span), true);
  });
}

onepass_status onepass_array_to_dlpack(const onepass_array* array,
                                       DLManagedTensorVersioned** tensor) {
  return guarded(__func__, [&](CCall call) {
    call.required(tensor, "tensor");
    *tensor = to_dlpack(value_of(call, array)).release();
  });
}

onepass_status onepass_array_to_legacy_dlpack(const onepass_array* array,
                                              DLManagedTensor** tensor) {
  return guarded(__func__, [&](CCall call) {
    call.required(tensor, "tensor");
    *tensor = to_legacy_dlpack(value_of(call, array)).release();
  });
}

onepass_status onepass_table_new(onepass_table** result) {
  return guarded(__func__, [&](CCall call) { give(call, result, Table()); });
}

void onepass_table_free(onepass_table* table) { delete table; }

onepass_status onepass_table_set(onepass_table* table, const char* name,
                                 const onepass_array* column) {
  return guarded(__func__, [&](CCall call) {
    call.required(table, "table")
        ->value.set(call.required(name, "name"), call.required(column, "column")->value());
  });
}

onepass_status onepass_table_get(const onepass_table* table, const char* name,
                                 onepass_array** result) {
  return guarded(__func__, [&](CCall call) {
    give(call, result, value_of(call, table)[call.required(name, "name")]);
  });
}

onepass_status onepass_table_shape(const onepass_table* table, int64_t* rows, int64_t* columns) {
  return guarded(__func__, [&](CCall call) {
    const Table& value = value_of(call, table);
    call.required(columns, "columns");
    *call.required(rows, "rows") = value.rows();
    *columns = std::ssize(TableAccess::names(value));
  });
}

onepass_status onepass_table_name(const onepass_table* table, int64_t column, const char** name) {
  return guarded(__func__, [&](CCall call) {
    const std::span names = TableAccess::names(value_of(call, table));
    if (column < 0 || column >= std::ssize(names)) {
      raise<IndexError>("{}: there is no column {} among {}, numbered from 0", call.function,
                        column, names.size());
    }
    *call.required(name, "name") = names[column].c_str();
  });
}

onepass_status onepass_table_to(const onepass_table* table, const onepass_target* target,
                                onepass_table** result) {
  return guarded(__func__, [&](CCall call) {
    const Table& from = value_of(call, table);
    const Target place = target_of(call, target);
    // Evaluate the columns that move together. Otherwise each would take a launch of its own.
    std::vector<const ArrayBase*> leaving = arrays_of(from);
    std::erase_if(leaving, [&](const ArrayBase* column) {
      return column->target() == place || handle_of(*column)->runs_anywhere;
    });
    evaluate_arrays(leaving, {});
    Table moved;
    const std::span names = TableAccess::names(from);
    for (std::size_t i = 0; i < names.size(); ++i) {
      const auto move = [&](const Array<>& rows) { return rows.to(place); };
      TableAccess::set(moved, names[i], TableAccess::columns(from)[i].moved(move));
    }
    give(call, result, std::move(moved));
  });
}

onepass_status onepass_table_from_arrow(ArrowSchema* schema, ArrowArray* batch,
                                        onepass_table** result) {
  return guarded(__func__, [&](CCall call) { give(call, result, from_arrow(schema, batch)); });
}

onepass_status onepass_table_from_arrow_stream(ArrowArrayStream* stream, onepass_table** result) {
  return guarded(__func__, [&](CCall call) { give(call, result, from_arrow(stream)); });
}

onepass_status onepass_table_to_arrow(const onepass_table* table, ArrowSchema* schema,
                                      ArrowArray* batch) {
  return guarded(__func__, [&](CCall call) { to_arrow(value_of(call, table), schema, batch); });
}

onepass_status onepass_table_to_arrow_stream(const onepass_table* table, ArrowArrayStream* stream) {
  return guarded(__func__, [&](CCall call) { to_arrow(value_of(call, table), stream); });
}
