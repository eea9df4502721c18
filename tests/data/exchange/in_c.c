/* The C interface as a C99 program uses it. Each function gives the line that failed, or 0. */
#include <onepass/onepass.h>
#include <stddef.h>
#include <string.h>

#define EXPECT(condition) \
  if (!(condition)) return __LINE__
#define TRY(call) EXPECT((call) == ONEPASS_OK)
#define FAILS(status, text, call) EXPECT((call) == (status) && strstr(onepass_last_error(), text))

static const int64_t two[] = {2};

static onepass_span pair_of(void* data, onepass_dtype dtype) {
  const onepass_span span = {.data = data, .dtype = dtype, .rank = 1, .shape = two};
  return span;
}

int c_formulas(void) {
  float padded[] = {3, 5, -1, 8, 7, -1};
  const int64_t square[] = {2, 2};
  const int64_t strides[] = {3, 1};
  const onepass_span image = {padded, ONEPASS_FLOAT32, 2, square, strides, {ONEPASS_CPU, 0, NULL}};
  float gains[] = {1, 10};
  const onepass_span row = pair_of(gains, ONEPASS_FLOAT32);
  const char* names[] = {"x", "gain"};
  onepass_array* inputs[2];
  TRY(onepass_array_borrow(&image, &inputs[0]));
  TRY(onepass_array_borrow(&row, &inputs[1]));

  onepass_array* result = NULL;
  TRY(onepass_formula("x * gain", 2, names, inputs, &result));
  onepass_array_free(inputs[0]);
  onepass_array_free(inputs[1]);
  onepass_dtype dtype = 0;
  int rank = 0;
  const int64_t* shape = NULL;
  TRY(onepass_array_dtype(result, &dtype));
  TRY(onepass_array_shape(result, &rank, &shape));
  EXPECT(dtype == ONEPASS_FLOAT32 && rank == 2 && shape[0] == 2 && shape[1] == 2);

  TRY(onepass_array_copy_to_and_free(result, &image));
  EXPECT(padded[1] == 50 && padded[2] == -1 && padded[3] == 8 && padded[4] == 70);
  return 0;
}

int c_tables(void) {
  int32_t values[] = {3, 5};
  const onepass_span span = pair_of(values, ONEPASS_INT32);
  const onepass_target interpreter = {ONEPASS_INTERPRETER, 0, NULL};
  onepass_array* array = NULL;
  onepass_table* first = NULL;
  onepass_table* table = NULL;
  TRY(onepass_array_borrow(&span, &array));
  TRY(onepass_table_new(&first));
  TRY(onepass_table_set(first, "net price", array));
  TRY(onepass_table_to(first, &interpreter, &table));
  onepass_array_free(array);
  onepass_table_free(first);

  TRY(onepass_table_formula(table, "`net price` * 2", &array));
  TRY(onepass_table_set(table, "twice", array));
  onepass_array_free(array);
  int64_t rows = 0;
  int64_t columns = 0;
  const char* name = NULL;
  TRY(onepass_table_shape(table, &rows, &columns));
  TRY(onepass_table_name(table, 1, &name));
  EXPECT(rows == 2 && columns == 2 && strcmp(name, "twice") == 0);
  FAILS(ONEPASS_INDEX_ERROR, "no column 2", onepass_table_name(table, 2, &name));
  FAILS(ONEPASS_KEY_ERROR, "twice", onepass_table_get(table, "twise", &array));

  onepass_target target = {0};
  double doubles[2];
  const onepass_span wider = pair_of(doubles, ONEPASS_FLOAT64);
  TRY(onepass_table_get(table, "twice", &array));
  onepass_table_free(table);
  TRY(onepass_array_target(array, &target));
  TRY(onepass_array_copy_to(array, &wider));
  TRY(onepass_synchronize(&target));
  EXPECT(target.kind == ONEPASS_INTERPRETER && doubles[0] == 6 && doubles[1] == 10);
  onepass_array_free(array);
  return 0;
}

int c_errors(void) {
  double values[] = {1, 2};
  onepass_span span = pair_of(values, ONEPASS_FLOAT64);
  const char* names[] = {"x", "x"};
  onepass_array* x[2] = {NULL, NULL};
  onepass_array* result = NULL;
  TRY(onepass_array_borrow(&span, &x[0]));

  FAILS(ONEPASS_SYNTAX_ERROR, "*", onepass_formula("x +* 2", 1, names, x, &result));
  FAILS(ONEPASS_KEY_ERROR, "why", onepass_formula("x + why", 1, names, x, &result));
  FAILS(ONEPASS_VALUE_ERROR, "`formula`", onepass_formula(NULL, 1, names, x, &result));
  FAILS(ONEPASS_VALUE_ERROR, "`names`", onepass_formula("x", 1, NULL, x, &result));
  FAILS(ONEPASS_VALUE_ERROR, "`arrays[1]`", onepass_formula("x", 2, names, x, &result));
  FAILS(ONEPASS_VALUE_ERROR, "`result`", onepass_formula("x", 1, names, x, NULL));
  FAILS(ONEPASS_VALUE_ERROR, "count", onepass_eval(-1, x));
  FAILS(ONEPASS_VALUE_ERROR, "`array`", onepass_array_copy_to(NULL, &span));
  FAILS(ONEPASS_VALUE_ERROR, "`table`", onepass_table_get(NULL, "x", &result));
  x[1] = x[0];
  FAILS(ONEPASS_KEY_ERROR, "twice", onepass_formula("x", 2, names, x, &result));

  const onepass_target absent = {ONEPASS_CPU, 7, NULL};
  const onepass_target unknown = {3, 0, NULL};
  EXPECT(onepass_array_to(x[0], &absent, &result) == ONEPASS_DEVICE_ERROR);
  FAILS(ONEPASS_VALUE_ERROR, "no kind", onepass_array_to(x[0], &unknown, &result));
  span.dtype = ONEPASS_FLOAT32;
  FAILS(ONEPASS_TYPE_ERROR, "float32", onepass_array_copy_to(x[0], &span));
  span.dtype = ONEPASS_BFLOAT16 + 1;
  FAILS(ONEPASS_VALUE_ERROR, "no dtype", onepass_array_borrow(&span, &result));
  span.dtype = ONEPASS_FLOAT64;
  span.rank = 0;
  FAILS(ONEPASS_SHAPE_ERROR, "(2)", onepass_array_copy_to(x[0], &span));
  span.rank = 65;
  FAILS(ONEPASS_LIMIT_ERROR, "65 axes", onepass_array_borrow(&span, &result));

  EXPECT(result == NULL);
  onepass_array_free(x[0]);
  onepass_array_free(NULL);
  onepass_table_free(NULL);
  return 0;
}
