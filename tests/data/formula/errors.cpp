#include <pthread.h>

#include <random>

#include "sample.hpp"

using namespace onepass;
using namespace onepass::test;

namespace {

struct Mistake {
  /// A `$` stands before the character that the caret must be under.
  std::string marked;
  const char* message;
};

template <class E>
std::string message_of(const std::string& formula, const Table& table = sample()) {
  try {
    static_cast<void>(evaluate(formula, table));
  } catch (const E& error) {
    return error.what();
  }
  return "no error";
}

template <class E>
void check(std::initializer_list<Mistake> mistakes) {
  const Table table = sample();
  for (const Mistake& mistake : mistakes) {
    const std::size_t place = mistake.marked.find('$');
    const std::string formula = std::string(mistake.marked).erase(place, 1);
    const std::string message = message_of<E>(formula, table);
    INFO(formula, " gave ", message);
    CHECK(message.find(mistake.message) != std::string::npos);
    CHECK(message.ends_with(fmt::format("\n  {}\n  {}^", formula, std::string(place, ' '))));
  }
}

}  // namespace

TEST_CASE("syntax errors point at the character and name the remedy") {
  check<SyntaxError>({{"$", "ends where a value must come"},
                      {"a +$", "ends where a value must come"},
                      {"a +$* 2", R"("*" stands where a value must come)"},
                      {"2 * $(a + 1", "never closed"},
                      {"a$)", "closes nothing"},
                      {"(a$]", "an operator or \")\""},
                      {"$`net price", "never closed"},
                      {"city == $'Oslo", "never closed"},
                      {"city == 'a$\\d'", "backslash"},
                      {"a $= 1", "write =="},
                      {"m $&& k", "write and"},
                      {"m $|| k", "write or"},
                      {"m $AND k", "lower case"},
                      {"$!m", "write not"},
                      {"a $<> b", "write !="},
                      {"m $not k", R"(followed by "in")"},
                      {"a + $not m", "put brackets"},
                      {"2$a", "write * to multiply"},
                      {"2$(a)", "write * to multiply"},
                      {"net $price", "back quotes"},
                      {"a $if m else b", "where(condition, a, b)"},
                      {"a$.mean()", "write mean(x)"},
                      {"a$[0]", "no indexing"},
                      {"1$,5", "decimal mark"},
                      {"$010", "0o for octal"},
                      {"0x$", "digit of base 16"},
                      {"1$__0", "does not belong"},
                      {"a $\u2212 1", "write -"},
                      {"a$; b", R"(";" has no meaning)"},
                      {"sum(axis=0, $a)", "follows axis="}});
}

TEST_CASE("unknown names suggest the nearest") {
  check<KeyError>({{"a + $flgas", R"(no column "flgas"; the nearest is "flags")"},
                   {"$net_price", R"(the nearest is "net price")"},
                   {"$grose", R"(the nearest is "größe")"},
                   {"$`pi`", "no column"},
                   {"$sqrt + 1", "call sqrt(...)"},
                   {"1 + $sqtr(a)", R"(no function "sqtr"; the nearest is "sqrt")"},
                   {"$a(b + 1)", "write * to multiply"}});
  CHECK_RAISES(KeyError, "none at all", evaluate("y", Table()));
  CHECK_RAISES(KeyError, R"(no variable "y")", evaluate("y", {{"x", arange(2)}}));
}

TEST_CASE("what numexpr and pandas would read differently is refused") {
  check<TypeError>({{"flags $& 4 == 4", "write (a & b) == c"},
                    {"0 != flags $& 4", "write (a & b) == c"},
                    {"a == 1 $| 2", "one side is a condition"},
                    {"flags $& a > 1", "(a != 0) & (b == c)"},
                    {"m & k $== False", "a & (b == c)"},
                    {"m $!= k | m", "a & (b == c)"},
                    {"m & k $== 0", "a & (b == c)"},
                    {"$max(a, 0)", "maximum(a, b)"}});
}

TEST_CASE("other errors keep their types and point at the operator") {
  check<TypeError>({{"x $^ 2", "write ** for a power"},
                    {"$~x", "integers are needed, not float64"},
                    {"1j $< a", "real numbers are needed"},
                    {"city $+ 1", "not text"},
                    {"$city", "compare it with a string"},
                    {"'a' $* 2", "back quotes"},
                    {"city $== 1", "cannot be compared"},
                    {"t $> 2020", "a date such as"},
                    {"a $in b", "a list such as"},
                    {"a $in [b]", "real constants"},
                    {"city $in [1]", "list of strings"},
                    {"$where(m, a)", "y is missing; the parameters are (condition, x, y)"},
                    {"$sqrt(a, b)", "too many"},
                    {"$sum(a, axes=0)", R"(no parameter "axes")"},
                    {"$sum(a, 0, axis=0)", "axis is given twice"},
                    {"$sum(a, b)", "axis must be a constant integer"},
                    {"$min(a * 1j)", "has no order"},
                    {"$float32(1j)", "no such cast"}});
  check<ShapeError>({{"1 + $sum(a, axis=1)", R"(in "sum": an array of shape (3) has no axis 1)"}});
  check<ValueError>({{"t $> '03/04/2020'", "year first"},
                     {"t $> '2020-02-30'", "is not a date"},
                     {"$round(x, 400)", "from -308 to 308"},
                     {"$rolling_sum(a, 0)", "at least 1"}});
  check<LimitError>({{"9**9$**9**9", "2**127"},
                     {"1 $<< 10**30", "2**127"},
                     {"$" + times(40, "9"), "2**127"},
                     {"a $+ 2**64", "does not fit in 64 bits"},
                     {"$1e999", "range of float64"}});
  CHECK_RAISES(ShapeError, "character 3, in \"/\": the shapes (2) and (3) do not broadcast",
               evaluate("a / b", {{"a", arange(2)}, {"b", arange(3)}}));
}

TEST_CASE("the caret counts characters and their widths") {
  CHECK(message_of<SyntaxError>("größe +* 2") ==
        "evaluate: at character 8, \"*\" stands where a value must come\n"
        "  größe +* 2\n"
        "         ^");
  CHECK(message_of<SyntaxError>("温度 e\u0301").ends_with("\n       ^"));
  // A spacing mark takes one column, a Thai vowel above its letter none, and the watch two.
  CHECK(message_of<SyntaxError>("'\u0915\u093E\u0E01\u0E34\u231A' +*")
            .ends_with("\n" + times(11, " ") + "^"));
  CHECK(message_of<SyntaxError>("a\n+\x1b[0m").ends_with("\n  a + [0m\n     ^"));
  CHECK(message_of<SyntaxError>("a + \xE2\x82").ends_with("not UTF-8\n  a + ??\n      ^"));
  CHECK(message_of<KeyError>(times(99, "a+") + "zz" + times(99, "+a"))
            .ends_with(fmt::format("\n  ...{}zz{}...\n  {}^", times(24, "a+"), times(11, "+a"),
                                   times(51, " "))));
}

TEST_CASE("length, nesting and operations have limits") {
  const Table table = sample();
  CHECK(holds(evaluate("a" + times(65'535, " "), table), {0, 2, 5}));
  CHECK_RAISES(LimitError, "limit of 65536", evaluate("a" + times(65'536, " "), table));
  CHECK(holds(evaluate("a" + times(2048, "+a"), table), {0, 4098, 10'245}));
  CHECK_RAISES(LimitError, "limit of 2048", evaluate("a" + times(2049, "+a"), table));
  CHECK(holds(evaluate("b in [" + times(9999, "-2,") + "]", table), {0, 0, 1}));
  CHECK(holds(evaluate(times(100, "(") + "a" + times(100, ")"), table), {0, 2, 5}));
  for (const char* opener : {"(", "[", "-", "not ", "abs(", "a**"})
    CHECK_RAISES(LimitError, "limit of 100", evaluate(times(101, opener) + "a", table));
}

TEST_CASE("the deepest formula fits a small stack") {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, std::size_t{512} << 10);
  const auto work = [](void* message) -> void* {
    *static_cast<std::string*>(message) =
        message_of<LimitError>(times(1000, "a or a ^ a & a < a << a + a * abs("), Table());
    return nullptr;
  };
  std::string message;
  pthread_t thread{};
  REQUIRE(pthread_create(&thread, &attributes, work, &message) == 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
  CHECK(message.find("limit of 100") != std::string::npos);
}

TEST_CASE("a formula cannot ask for more elements than its variables span") {
  const Array<> tall = ones({100'000, 2});
  CHECK_RAISES(LimitError, "(100000, 100000) is larger",
               evaluate("sum(g, 1) * sum(g, 1, keepdims=True)", {{"g", tall}}));
  CHECK(evaluate("a * b", {{"a", ones({100'000, 1})}, {"b", ones({100'000})}}).size() ==
        10'000'000'000);
}

TEST_CASE("any text gives an array, or an error that points into it") {
  std::vector<std::string> pieces{"\xFF",  "\xE2\x82", std::string(1, '\0'),
                                  " not ", " in ",     " and "};
  std::istringstream words(
      "a x m s u64 t city größe `net 1 0 2.5 1e 0x 1j 2**63 9**40 nan True None 'Oslo' '2020' ' ` "
      "\\ "
      "( ( ) ) ) [ ] , , + - * / // % ** & | ^ ~ << >> < == != = . _ axis= sum( min( where( round( "
      "sign( int8( ldexp( cumsum( rolling_std( contains( isna( sqrt( arg(");
  for (std::string word; words >> word;) pieces.push_back(word);
  const Table table = sample();
  std::mt19937 random(7);
  // Each text is an accepted one with a few pieces put in, so that many get past the parser.
  std::vector<std::string> accepted{"a", "sum(x, 0)", "where(m, s, 1)", "t < '2020'",
                                    "a in [1, 2]"};
  for (int round = 0; round < 20'000; ++round) {
    std::string text = accepted[random() % accepted.size()];
    const std::size_t place = random() % (text.size() + 1);
    text.erase(place, random() % 3);
    for (auto count = random() % 4; count > 0; --count)
      text.insert(place, pieces[random() % pieces.size()]);
    try {
      static_cast<void>(evaluate(text, table));
      accepted.push_back(text);
    } catch (const Error& error) {
      const std::string message = error.what();
      if (!message.starts_with("evaluate: at character") || !message.ends_with('^'))
        FAIL(text, " gave ", message);
    }
  }
  CHECK(accepted.size() > 1000);
}
