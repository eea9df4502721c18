// Tables to and from other libraries through the Arrow C data interface.
#pragma once

#include <onepass/table.hpp>

// Include Arrow's definitions, before or after this file, to make one of these.
struct ArrowArray;
struct ArrowArrayStream;
struct ArrowSchema;

namespace onepass {

/// Reads a record batch. It takes both structs over and marks them as released, even if it throws.
/// Numbers without nulls are not copied, and keep the batch alive.
[[nodiscard]] ONEPASS_API Table from_arrow(ArrowSchema* schema, ArrowArray* batch);
/// The same for all the batches of a stream. If there are several, their rows are copied together.
[[nodiscard]] ONEPASS_API Table from_arrow(ArrowArrayStream* stream);

/// Evaluates the table, and fills the structs with one record batch in host memory, which the
/// consumer must release. If it throws, they are untouched.
ONEPASS_API void to_arrow(const Table& table, ArrowSchema* schema, ArrowArray* batch);
ONEPASS_API void to_arrow(const Table& table, ArrowArrayStream* stream);

}  // namespace onepass
