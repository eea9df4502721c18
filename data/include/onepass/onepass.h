/* onepass for C99, and for any language that can call C.
 *
 * A function that can fail returns a status. It writes its results only if that is ONEPASS_OK.
 * Each handle that you get is yours to free. Arrays and tables are values: what was made from one
 * stays valid when it is freed. Any number of threads may use a handle through const pointers.
 */
#ifndef ONEPASS_ONEPASS_H
#define ONEPASS_ONEPASS_H

#include <stdint.h>
#include <onepass/detail/export.hpp>

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(modernize-use-using) */

typedef struct onepass_array onepass_array;
typedef struct onepass_table onepass_table;

/* A status for each class in <onepass/error.hpp>, which says what they mean. */
typedef int onepass_status;
enum {
  ONEPASS_OK = 0,
  ONEPASS_ERROR = 1, /* None of the others. */
  ONEPASS_SHAPE_ERROR = 2,
  ONEPASS_TYPE_ERROR = 3,
  ONEPASS_VALUE_ERROR = 4, /* Also a null pointer where none is allowed. */
  ONEPASS_INDEX_ERROR = 5,
  ONEPASS_KEY_ERROR = 6,
  ONEPASS_SYNTAX_ERROR = 7,
  ONEPASS_TRACE_ERROR = 8,
  ONEPASS_LAUNCH_ERROR = 9,
  ONEPASS_IO_ERROR = 10,
  ONEPASS_LIMIT_ERROR = 11,
  ONEPASS_MEMORY_ERROR = 12,
  ONEPASS_DEVICE_ERROR = 13
};

typedef int onepass_dtype;
enum {
  ONEPASS_BOOL = 0, /* A byte each. */
  ONEPASS_INT8 = 1,
  ONEPASS_INT16 = 2,
  ONEPASS_INT32 = 3,
  ONEPASS_INT64 = 4,
  ONEPASS_UINT8 = 5,
  ONEPASS_UINT16 = 6,
  ONEPASS_UINT32 = 7,
  ONEPASS_UINT64 = 8,
  ONEPASS_FLOAT32 = 9,
  ONEPASS_FLOAT64 = 10,
  ONEPASS_COMPLEX64 = 11,
  ONEPASS_COMPLEX128 = 12,
  ONEPASS_FLOAT16 = 13,
  ONEPASS_BFLOAT16 = 14
};

enum { ONEPASS_CPU = 0, ONEPASS_CUDA = 1, ONEPASS_INTERPRETER = 2 };

/* Where memory lies, or work runs. All zeros is the CPU. */
typedef struct onepass_target {
  int kind;
  int device;   /* For ONEPASS_CUDA: the card's number, */
  void* stream; /* and a cudaStream_t or CUstream, or null for the default stream. */
} onepass_target;

/* Your own memory. */
typedef struct onepass_span {
  void* data;
  onepass_dtype dtype;
  int rank;
  const int64_t* shape;
  const int64_t* strides; /* In elements, of any sign. Null means row-major. */
  onepass_target target;
} onepass_span;

/* NOLINTEND(modernize-use-using) */

struct ArrowArray;
struct ArrowArrayStream;
struct ArrowSchema;
struct DLManagedTensor;
struct DLManagedTensorVersioned;

/* The loaded library's version, such as "1.2.0". */
ONEPASS_API const char* onepass_version(void);

/* The message of this thread's last failure, or "". Its next failure overwrites it. */
ONEPASS_API const char* onepass_last_error(void);

/* Waits for the target's work, and reports any pending error of this thread's kernels. */
ONEPASS_API onepass_status onepass_synchronize(const onepass_target* target);

/* As in <onepass/settings.hpp>. A null callback ends the logging; `line` lasts for one call. */
ONEPASS_API onepass_status onepass_set_max_threads(int count);
ONEPASS_API onepass_status onepass_set_pool_limit(uint64_t bytes);
ONEPASS_API onepass_status onepass_release_pool(void);
ONEPASS_API onepass_status onepass_set_log_callback(void (*callback)(void* context, int is_warning,
                                                                     const char* line),
                                                    void* context);

/* Arrays in. Host memory gives an array on the default target, which ONEPASS_TARGET sets. */

/* Reads your memory without a copy. Keep it alive and unchanged until the formulas on it have been
 * computed. The span itself, its shape and its strides need not last. */
ONEPASS_API onepass_status onepass_array_borrow(const onepass_span* span, onepass_array** result);

/* These take the tensor over, even if they fail, and call its deleter when the last array that uses
 * the memory goes. Nobody may write to it until then. Device memory is ready on `stream`. */
ONEPASS_API onepass_status onepass_array_from_dlpack(struct DLManagedTensorVersioned* tensor,
                                                     void* stream, onepass_array** result);
ONEPASS_API onepass_status onepass_array_from_legacy_dlpack(struct DLManagedTensor* tensor,
                                                            void* stream, onepass_array** result);

/* The same values on another target or stream. Formulas run where their arrays are. */
ONEPASS_API onepass_status onepass_array_to(const onepass_array* array,
                                            const onepass_target* target, onepass_array** result);

/* Does nothing for null. */
ONEPASS_API void onepass_array_free(onepass_array* array);

/* These compute nothing. The extents last as long as the handle. */
ONEPASS_API onepass_status onepass_array_dtype(const onepass_array* array, onepass_dtype* dtype);
ONEPASS_API onepass_status onepass_array_shape(const onepass_array* array, int* rank,
                                               const int64_t** shape);
ONEPASS_API onepass_status onepass_array_target(const onepass_array* array, onepass_target* target);

/* Formulas. They are checked at once, and computed when their results are needed. */

/* In the formula, names[i] stands for arrays[i]. */
ONEPASS_API onepass_status onepass_formula(const char* formula, int64_t count,
                                           const char* const* names, onepass_array* const* arrays,
                                           onepass_array** result);
ONEPASS_API onepass_status onepass_table_formula(const onepass_table* table, const char* formula,
                                                 onepass_array** result);

/* Computes the arrays together. Those of one shape share a launch. */
ONEPASS_API onepass_status onepass_eval(int64_t count, onepass_array* const* arrays);

/* Arrays out. */

/* The span has the array's shape, and its type or a wider one. */
ONEPASS_API onepass_status onepass_array_copy_to(const onepass_array* array,
                                                 const onepass_span* span);
/* Frees the array, even if it fails. As nothing can read it again, a formula on borrowed memory is
 * computed straight into the span. */
ONEPASS_API onepass_status onepass_array_copy_to_and_free(onepass_array* array,
                                                          const onepass_span* span);

/* These lend the array's memory for reading, until you or a consumer call the tensor's deleter. On
 * a GPU it is ready on the array's stream, which must exist until then. */
ONEPASS_API onepass_status onepass_array_to_dlpack(const onepass_array* array,
                                                   struct DLManagedTensorVersioned** tensor);
ONEPASS_API onepass_status onepass_array_to_legacy_dlpack(const onepass_array* array,
                                                          struct DLManagedTensor** tensor);

/* Tables: named columns of equal length. */

ONEPASS_API onepass_status onepass_table_new(onepass_table** result);
/* Does nothing for null. */
ONEPASS_API void onepass_table_free(onepass_table* table);

/* Adds a column of numbers, or replaces the column of that name. */
ONEPASS_API onepass_status onepass_table_set(onepass_table* table, const char* name,
                                             const onepass_array* column);
/* A column of numbers, or of times as int64 nanoseconds. Text leaves through Arrow. */
ONEPASS_API onepass_status onepass_table_get(const onepass_table* table, const char* name,
                                             onepass_array** result);
ONEPASS_API onepass_status onepass_table_shape(const onepass_table* table, int64_t* rows,
                                               int64_t* columns);
/* The name lasts until the table is changed or freed. */
ONEPASS_API onepass_status onepass_table_name(const onepass_table* table, int64_t column,
                                              const char** name);
/* The same columns on another target or stream. */
ONEPASS_API onepass_status onepass_table_to(const onepass_table* table,
                                            const onepass_target* target, onepass_table** result);

/* These take the structs over and mark them as released, even if they fail. */
ONEPASS_API onepass_status onepass_table_from_arrow(struct ArrowSchema* schema,
                                                    struct ArrowArray* batch,
                                                    onepass_table** result);
ONEPASS_API onepass_status onepass_table_from_arrow_stream(struct ArrowArrayStream* stream,
                                                           onepass_table** result);

/* These compute the columns together, and fill structs that you or a consumer must release. */
ONEPASS_API onepass_status onepass_table_to_arrow(const onepass_table* table,
                                                  struct ArrowSchema* schema,
                                                  struct ArrowArray* batch);
ONEPASS_API onepass_status onepass_table_to_arrow_stream(const onepass_table* table,
                                                         struct ArrowArrayStream* stream);

#ifdef __cplusplus
}
#endif

#endif
