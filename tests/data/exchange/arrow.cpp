// Ownership, and structs that no library would make. The types are in numpy_and_pyarrow.py.
#include <cerrno>

#include "data/exchange/arrow_abi.hpp"
#include "data/exchange/producer.hpp"

namespace onepass::test {
namespace {

using detail::arrow::Held;

constexpr std::int64_t no_time = INT64_MIN;

struct Exported {
  explicit Exported(const Table& table) { to_arrow(table, schema.get(), batch.get()); }
  Table read() { return from_arrow(schema.get(), batch.get()); }

  Held<ArrowSchema> schema;
  Held<ArrowArray> batch;
};

Table with_column(const Array<>& column) {
  Table table;
  table.set("x", column);
  return table;
}

Table mixed() {
  Table table;
  table.set("number", Array{1.5, not_a_number, 3.0});
  table.set("flag", Array{true, false, true});
  table.set("text", Text{"b", "", "\u00e9"});
  table.set_time("time", Array<std::int64_t>{5, no_time, -7});
  table.set_duration("length", Array<std::int64_t>{no_time, 1, -2});
  return table;
}

TEST_CASE("a table comes back as it went") {
  for (const Table& table : {mixed(), mixed().head(2), mixed().head(0), Table()}) {
    Exported exported(table);
    CHECK(compare(exported.read(), table).equal());
    CHECK(exported.schema.is_empty());
    CHECK(exported.batch.is_empty());

    Held<ArrowArrayStream> stream;
    to_arrow(table, stream.get());
    CHECK(compare(from_arrow(stream.get()), table).equal());
    CHECK(stream.is_empty());
  }
}

TEST_CASE("numbers on the host are not copied, and are let go with their last user") {
  std::vector values{1, 2, 3, 4};
  Producer producer(values.data(), {4});
  const Work work;
  Array<> column = Exported(with_column(producer.lend()(slice(1, 3)))).read()["x"];
  CHECK(host_address(column) == values.data() + 1);
  CHECK(work.launches() == 0);
  CHECK(producer.returns == 0);
  column.assign({0}, 0);
  CHECK(holds(column, {0, 3}));
  CHECK(values == std::vector{1, 2, 3, 4});
  CHECK(producer.returns == 1);
}

TEST_CASE("pending columns are computed together, and strided ones gathered") {
  const Array<int> x{1, 2, 3};
  Table table = with_column(x + 1);
  table.set("y", x * 2);
  const Work work;
  const Exported exported(table);
  CHECK(work.is_one_launch());
  CHECK(holds(Exported(with_column(x(slice({}, {}, -2)))).read()["x"], {3, 1}));
}

TEST_CASE("a child that is moved out outlives its batch and its table") {
  Exported exported(mixed());
  const Held schema(exported.schema->children[2]);
  const Held text(exported.batch->children[2]);
  exported.schema = {};
  exported.batch = {};
  CHECK(std::string_view((*schema).name) == "text");
  CHECK(std::string_view((*schema).dictionary->format) == "u");
  CHECK(static_cast<const std::int32_t*>((*text).buffers[1])[2] == 2);
  const auto* characters = static_cast<const char*>((*text).dictionary->buffers[2]);
  CHECK(std::string_view(characters, 3) == "b\u00e9");
}

TEST_CASE("a batch's own offset and nulls apply to its columns") {
  Exported exported(mixed());
  const std::uint8_t valid = 0b011;
  exported.batch->offset = 1;
  exported.batch->length = 2;
  exported.batch->null_count = -1;
  exported.batch->buffers[0] = &valid;
  const Table table = exported.read();
  CHECK(holds(table["flag"], DType::float64, {0, not_a_number}));
  CHECK(table.text("text").to_vector() == std::vector<std::string>{"", ""});
  CHECK(holds(table["time"], {no_time, no_time}));
}

TEST_CASE("a missing condition selects no row, and nor does its opposite") {
  Exported exported(mixed());
  const std::uint8_t valid = 0b011;
  exported.batch->children[1]->buffers[0] = &valid;
  exported.batch->children[1]->null_count = 1;
  Table table = exported.read();
  table.set("copy", table["flag"]);
  const Array<> flag = table["copy"];
  CHECK(holds(flag, DType::float64, {1, 0, not_a_number}));
  CHECK(table.filter(flag).rows() == 1);
  CHECK(count_nonzero(flag).item() == 1);
  CHECK(holds(where(flag, 7, 0), {7, 0, 0}));
  CHECK(holds((flag || false).as<bool>(), {1, 0, 0}));
  CHECK((!flag).to_vector<bool>() == std::vector{false, true, false});
  CHECK(!flag.item<bool>(2));
  CHECK(holds(compress(flag, arange(3)), {0}));
  for (const char* formula : {"flag & (number > 0)", "flag and True", "where(flag, 1, 0)"})
    CHECK(holds(evaluate(formula, table).astype<bool>(), {1, 0, 0}));
  CHECK(holds(evaluate("~flag", table), {0, 1, not_a_number}));
  CHECK(holds(evaluate("isna(flag)", table), {0, 0, 1}));
}

/// Every pair of true, false and null, in the columns "b" and "c".
Table pairs_of_truths() {
  Table table;
  table.set("b", Array{true, true, true, false, false, false, true, true, true});
  table.set("c", Array{true, false, true, true, false, true, true, false, true});
  Exported exported(table);
  static constexpr std::uint8_t valid[2][2] = {{0b0011'1111, 0}, {0b1101'1011, 0}};
  for (const int column : {0, 1}) {
    exported.batch->children[column]->buffers[0] = valid[column];
    exported.batch->children[column]->null_count = 3;
  }
  return exported.read();
}

TEST_CASE("logic on missing conditions is three-valued, in C++ and in formulas") {
  const Table t = pairs_of_truths();
  const Array<> b = t["b"];
  const Array<> c = t["c"];
  // A truth table has '1', '0', or '?' for missing.
  const auto check = [&](const Array<>& result, const char* formula, std::string_view truths) {
    CAPTURE(formula);
    Values expected;
    for (const char each : truths) expected.push_back(each == '?' ? not_a_number : each - '0');
    for (const Array<>& condition : {result, evaluate(formula, t)}) {
      CHECK(holds(condition, expected));
      CHECK(t.filter(condition).rows() == std::ranges::count(truths, '1'));
    }
  };
  check(!!b, "not not b", "111000???");
  check(b && c, "b and c", "10?000?0?");
  check(b || c, "b or c", "11110?1??");
  check(!(b & c), "~(b & c)", "01?111?1?");
  check(!(b | c), "not (b | c)", "00001?0??");
  check(b ^ c, "b ^ c", "01?10????");
  check(b != c, "b != c", "01?10????");
  check(b != 0, "b != False", "111000???");
  check(b | true, "b | True", "111111111");
  check(where(c, b, b), "where(c, b, b)", "111000???");
  check(where(c, b, 0), "where(c, b, 0)", "100000?00");
  CHECK(holds(evaluate("where(where(c, b, b), 1, 0)", t), {1, 1, 1, 0, 0, 0, 0, 0, 0}));
  CHECK(count_nonzero(concatenate<void>({b, Array{true}})).item() == 4);
  CHECK(nansum(b + c).item<double>() == 4);
}

TEST_CASE("bools and integers go back with their types and nulls") {
  Table table = pairs_of_truths();
  table.set("both", table["b"] && table["c"]);
  const Exported out(table);
  CHECK(std::string_view((*out.schema).children[2]->format) == "b");
  CHECK((*out.batch).children[2]->null_count == 3);
  CHECK(holds(Exported(table).read()["both"], values_of(table["both"])));

  const Exported late(with_column(mixed()["time"] + 1));
  CHECK(std::string_view((*late.schema).children[0]->format) == "l");
  CHECK((*late.batch).children[0]->null_count == 1);
}

TEST_CASE("nulls go back as nulls after rows have moved, and NaN and empty text do not") {
  Exported in(mixed());
  const std::uint8_t valid = 0b011;
  for (const int column : {0, 2}) {
    in.batch->children[column]->buffers[0] = &valid;
    in.batch->children[column]->null_count = 1;
  }
  in.schema->children[3]->format = "tsn:Europe/Oslo";
  const Exported out(in.read().sort_by("time").filter(Array{true, false, true}));
  for (const int column : {0, 2}) {
    const ArrowArray& rows = *(*out.batch).children[column];
    CHECK(rows.null_count == 1);
    CHECK(*static_cast<const std::uint8_t*>(rows.buffers[0]) == 0b10);
  }
  CHECK(std::string_view((*out.schema).children[3]->format) == "tsn:Europe/Oslo");
}

TEST_CASE("a batch that is refused is released") {
  const auto read_with = [](const std::function<void(Exported&)>& change) {
    std::vector values{1, 2, 3};
    Producer producer(values.data(), {3});
    Exported exported = [&] {
      Table table = with_column(producer.lend());
      table.set("name", Text{"a", "b", "a"});
      return Exported(table);
    }();
    change(exported);
    try {
      static_cast<void>(exported.read());
    } catch (const Error&) {
      CHECK(exported.schema.is_empty());
      CHECK(producer.returns == 1);
      throw;
    }
  };
  const auto text_of = [](Exported& e) { return e.batch->children[1]->dictionary; };
  const std::array backwards{1, 0, 2};
  CHECK_RAISES(TypeError, "record batch", read_with([](Exported& e) { e.schema->format = "i"; }));
  CHECK_RAISES(TypeError, "\"x\" has decimals",
               read_with([](Exported& e) { e.schema->children[0]->format = "d:9,2"; }));
  CHECK_RAISES(KeyError, "twice",
               read_with([](Exported& e) { e.schema->children[1]->name = "x"; }));
  CHECK_RAISES(ValueError, "released", read_with([](Exported& e) { e.schema = {}; }));
  CHECK_RAISES(ValueError, "batch has 1", read_with([](Exported& e) { e.batch->n_children = 1; }));
  CHECK_RAISES(ValueError, "\"x\" has a length", read_with([](Exported& e) { ++e.batch->length; }));
  CHECK_RAISES(ValueError, "unmarked nulls",
               read_with([](Exported& e) { e.batch->children[0]->null_count = 1; }));
  CHECK_RAISES(ValueError, "\"name\" has an index",
               read_with([&](Exported& e) { text_of(e)->length = 1; }));
  CHECK_RAISES(ValueError, "offsets",
               read_with([&](Exported& e) { text_of(e)->buffers[1] = backwards.data(); }));
  CHECK_RAISES(ValueError, "UTF-8",
               read_with([&](Exported& e) { text_of(e)->buffers[2] = "a\xFF"; }));
  CHECK_RAISES(ValueError, "null", from_arrow(nullptr, nullptr));
  CHECK_RAISES(ValueError, "null", from_arrow(nullptr));
}

TEST_CASE("a stream that fails is reported and released") {
  Held<ArrowArrayStream> stream;
  to_arrow(mixed(), stream.get());
  stream->get_next = [](ArrowArrayStream*, ArrowArray*) { return EIO; };
  stream->get_last_error = [](ArrowArrayStream*) { return "the disk is gone"; };
  CHECK_RAISES(IoError, "the disk is gone", from_arrow(stream.get()));
  CHECK(stream.is_empty());
}

TEST_CASE("what Arrow cannot hold is refused") {
  CHECK_RAISES(TypeError, "\"x\" is complex64",
               Exported(with_column(zeros<std::complex<float>>({2}))));
  Table table;
  table.set("x", Text{"\xFF"});
  CHECK_RAISES(ValueError, "\"x\" has text that is not UTF-8", Exported(table));
  table = {};
  table.set(std::string_view("a\0b", 3), Array{1});
  CHECK_RAISES(ValueError, "null character", Exported(table));
  CHECK_RAISES(ValueError, "null", to_arrow(table, nullptr));
}

TEST_CASE("integers with gaps from a join stay integers when more rows are appended") {
  Table left;
  left.set("id", Array<int>{1, 2});
  left.set("value", Array<int>{10, 20});
  const Table both =
      concatenate({left.join(left.head(1), {"id"}, {.how = Join::left}), left.join(left, {"id"})});
  ArrowSchema schema;
  ArrowArray batch;
  to_arrow(both, &schema, &batch);
  CHECK(std::string(schema.children[2]->format) == "i");
  CHECK(batch.children[2]->null_count == 1);
  schema.release(&schema);
  batch.release(&batch);
}

}  // namespace
}  // namespace onepass::test
