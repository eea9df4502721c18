// One emitter serves every processor. Code for all of them is read, and run where this one can.
#include "codegen/llvm/compiler.hpp"
#include "ir/kernel/apply.hpp"
#include "ir/kernel/interpreter.hpp"
#include "ir/passes/passes.hpp"
#include "support/oracle.hpp"
#include "support/process.hpp"
#include "support/test.hpp"

// The library sets up only the code generator for the machine that it runs on.
#define DECLARE_AND_CALL(function) \
  extern "C" void function();      \
  [[maybe_unused]] static const bool function##_called = (function(), true);
#define SET_UP(target)                                 \
  DECLARE_AND_CALL(LLVMInitialize##target##TargetInfo) \
  DECLARE_AND_CALL(LLVMInitialize##target##Target)     \
  DECLARE_AND_CALL(LLVMInitialize##target##TargetMC)   \
  DECLARE_AND_CALL(LLVMInitialize##target##AsmPrinter)
SET_UP(X86)
SET_UP(AArch64)

namespace onepass::detail {
namespace {

const Machine sse2{"x86_64-unknown-linux-gnu", "x86-64"};
const Machine avx2{"x86_64-unknown-linux-gnu", "x86-64-v3"};
const Machine avx512{"x86_64-unknown-linux-gnu", "x86-64-v4"};
const Machine neon{"aarch64-unknown-linux-gnu", "generic"};

/// Loads two inputs, and stores each op's result to a buffer of its own. Casts go to `cast_types`.
Function elementwise(DType type, std::span<const Op> ops, std::span<const DType> cast_types = {}) {
  Builder builder;
  const Value index = builder.add(Op::index, DType::int64, {});
  std::uint64_t slot = 0;
  const auto buffer = [&](DType element, std::uint16_t flags) {
    return builder.add({.op = Op::buffer, .type = element, .flags = flags, .immediate = slot++});
  };
  const auto load = [&] {
    return builder.add(Op::load, type, {buffer(type, flag::read_only), index});
  };
  const auto store = [&](Value value) {
    builder.statement(Op::store, {buffer(value.type(), flag::write_only), index, value});
  };
  const Value a = load();
  const std::array operands{a, load(), a};
  for (const Op op : ops) store(apply(op, std::span(operands).first(info(op).arity)));
  for (const DType to : cast_types) store(a.to(to));
  return lower(builder.finish(), true);
}

std::vector<DType> with_halves() {
  std::vector types(test::real_types.begin(), test::real_types.end());
  types.insert(types.end(), test::half_types.begin(), test::half_types.end());
  return types;
}

/// Every kind of primitive that the type has.
Function every_op(DType type) {
  std::vector ops{Op::negate, Op::abs, Op::minimum, Op::floor_divide};
  std::ranges::copy_if(test::binary_operators, std::back_inserter(ops),
                       [&](Op op) { return test::oracle(op, {type}, {type}).has_value(); });
  if (is_floating(type) && !is_half(type)) {
    ops.insert(ops.end(), {Op::sqrt, Op::floor, Op::ceil, Op::trunc, Op::round, Op::rint,
                           Op::copysign, Op::fma, Op::exp, Op::atan2, Op::lgamma});
  }
  if (is_integral(type) && type != DType::bool_)
    ops.insert(ops.end(), test::bit_counts.begin(), test::bit_counts.end());
  return elementwise(type, ops, with_halves());
}

std::string assembly(const Function& body, const Machine& machine) {
  return compile_for_cpu(std::span(&body, 1), machine, CpuOutput::assembly);
}

bool has_line(const std::string& text, const char* instruction, const char* operand) {
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    if (line.find(instruction) != line.npos && line.find(operand) != line.npos) return true;
  }
  return false;
}

TEST_CASE("arithmetic fills each processor's vector registers, and streams on x86") {
  const Function body = elementwise(DType::float32, std::array{Op::multiply});
  for (const auto& [machine, registers] :
       {std::pair{sse2, "%xmm"}, {avx2, "%ymm"}, {avx512, "%zmm"}}) {
    CAPTURE(machine.cpu);
    const std::string text = assembly(body, machine);
    CHECK(has_line(text, "mulps", registers));
    CHECK(has_line(text, "movnt", registers));
  }
  CHECK(has_line(assembly(body, neon), "fmul", ".4s"));
}

TEST_CASE("a row ends in a masked step where the processor has masks") {
  const Function body = elementwise(DType::float32, std::array{Op::multiply});
  CHECK(has_line(assembly(body, avx512), "vmovups", "{%k"));
  CHECK(has_line(assembly(body, avx2), "vmaskmovps", "%ymm"));
  for (const Machine& machine : {avx2, avx512})
    CHECK_FALSE(has_line(assembly(body, machine), "mulss", "%xmm"));
  CHECK(has_line(assembly(body, sse2), "mulss", "%xmm"));
}

TEST_CASE("float16 is converted in whole vectors, and never by a call") {
  const Function widen = elementwise(DType::float16, {}, std::array{DType::float32});
  const Function narrow = elementwise(DType::float64, {}, std::array{DType::float16});
  CHECK(has_line(assembly(widen, avx512), "vcvtph2ps", "%zmm"));
  CHECK(has_line(assembly(widen, avx2), "vcvtph2ps", "%ymm"));
  CHECK(has_line(assembly(widen, neon), "fcvtl", ".4h"));
  CHECK(has_line(assembly(narrow, avx512), "vcvtps2ph", "%zmm"));
  CHECK(has_line(assembly(narrow, avx2), "vcvtps2ph", "%ymm"));
  for (const Machine& machine : {sse2, avx2, avx512}) {
    for (const Function& body : {widen, narrow})
      CHECK_FALSE(has_line(assembly(body, machine), "\tcall", ""));
  }
}

/// Stores `f` of an `int` sum of four bytes, and of a parameter.
template <class F>
Function on_bytes(const F& f) {
  Builder builder;
  const Value index = builder.add(Op::index, DType::int64, {});
  const auto buffer = [&](int slot) { return builder.add(Op::buffer, DType::uint8, {}, slot); };
  Value sum = builder.constant(0);
  for (int slot = 0; slot < 4; ++slot)
    sum = sum + builder.add(Op::load, DType::uint8, {buffer(slot), index}).to(DType::int32);
  const Value result = f(sum, builder.add(Op::parameter, DType::int32, {}, 5));
  builder.statement(Op::store, {buffer(4), index, result.to(DType::uint8)});
  return lower(builder.finish(), true);
}

TEST_CASE("bytes are counted in bytes, and averaged without a division") {
  const Function count = on_bytes([](Value sum, Value n) { return sum == n; });
  CHECK(has_line(assembly(count, avx512), "vpaddusb", "%zmm"));
  CHECK(has_line(assembly(count, avx2), "vpaddusb", "%ymm"));
  const std::string mean = assembly(on_bytes([](Value sum, Value n) { return sum / n; }), avx512);
  CHECK(has_line(mean, "vpaddw", "%zmm"));
  CHECK_FALSE(has_line(mean, "vdiv", "mm"));
}

TEST_CASE("a steady stream is prefetched unless the processor follows it alone") {
  const Machine zen4{avx512.triple, "znver4"};
  const auto prefetches = [](std::uint16_t flags, const Machine& machine) {
    Function body = elementwise(DType::float32, std::array{Op::multiply});
    for (Instruction& instruction : body.code) {
      if (instruction.has_flag(flag::read_only)) instruction.flags |= flags;
    }
    return assembly(body, machine).find("\tprefetch") != std::string::npos;
  };
  CHECK(prefetches(flag::prefetch_far | flag::steady, avx512));
  CHECK(prefetches(flag::prefetch_far, zen4));
  CHECK_FALSE(prefetches(flag::prefetch_far | flag::steady, zen4));
}

TEST_CASE("strict code has no fused multiply-add on processors that offer one") {
  const Function body = elementwise(DType::float64, std::array{Op::lerp});
  CHECK_FALSE(has_line(assembly(body, avx2), "vfm", "mm"));
  CHECK_FALSE(has_line(assembly(body, neon), "fmla", ".2d"));
}

TEST_CASE("maths functions come from libmvec, or else from libm") {
  const Function body = elementwise(DType::float32, std::array{Op::sin});
  CHECK(has_line(assembly(body, avx2), "call", "\tsinf"));
  if (!has_vector_function("_ZGVdN8v_sinf")) return;
  Machine with_library = avx2;
  with_library.has_vector_math = true;
  CHECK(has_line(assembly(body, with_library), "call", "_ZGVdN8v_sinf"));
}

TEST_CASE("every op compiles for AVX-512 and NEON") {
  for (const DType type :
       {DType::bool_, DType::int8, DType::uint32, DType::int64, DType::float32, DType::float64}) {
    CAPTURE(type);
    const Function body = every_op(type);
    CHECK(assembly(body, avx512).find("%zmm") != std::string::npos);
    CHECK(assembly(body, neon).find(".16b") != std::string::npos);
  }
}

/// `do x = x * x + c; while (x < 4);` for each element `c`.
Function squaring_loop(DType type) {
  Builder builder;
  const Value index = builder.add(Op::index, DType::int64, {});
  const Value memory = builder.add(Op::buffer, type, {});
  const Value c = builder.add(Op::load, type, {memory, index});
  const Value state = builder.add(Op::variable, type, {c});
  const Value loop = builder.statement(Op::loop);
  const Value x = builder.add(Op::read, type, {state});
  const Value next = x * x + c;
  builder.statement(Op::assign, {state, next});
  builder.statement(Op::if_, {c.like(4) <= next});
  builder.statement(Op::store, {memory, index, next});
  builder.statement(Op::leave, {loop});
  builder.statement(Op::end);
  builder.statement(Op::end);
  return lower(builder.finish(), true);
}

TEST_CASE("a loop that lanes leave one by one is vector code on every processor") {
  const Function doubles = squaring_loop(DType::float64);
  CHECK(assembly(doubles, sse2).find("mulpd") != std::string::npos);
  CHECK(assembly(doubles, avx512).find("vmulpd\t%zmm") != std::string::npos);
  CHECK(assembly(doubles, neon).find("fmul\tv") != std::string::npos);
  CHECK(assembly(squaring_loop(DType::float32), avx2).find("vmulps\t%ymm") != std::string::npos);
}

/// A body's buffers, with each edge value of the first input against each of the second.
class Buffers {
 public:
  Buffers(const Function& body, DType type) : words_(body.slot_count()), types_(words_.size()) {
    const test::Values edges = test::edge_values(type);
    length = std::ssize(edges) * std::ssize(edges) + 1;
    for (auto& words : words_) {
      words.resize(length);
      arguments.push_back(reinterpret_cast<std::uintptr_t>(words.data()));
    }
    for (const Instruction& instruction : body.code) {
      if (instruction.op == Op::buffer) types_[instruction.immediate] = instruction.type;
    }
    test::with_type(type, [&]<class T>(T) {
      for (std::int64_t i = 0; i + 1 < length; ++i) {
        reinterpret_cast<T*>(words_[0].data())[i] = static_cast<T>(edges[i / edges.size()]);
        reinterpret_cast<T*>(words_[1].data())[i] = static_cast<T>(edges[i % edges.size()]);
      }
    });
  }

  [[nodiscard]] test::Values values(std::size_t slot) const {
    return test::with_type(types_[slot], [&]<class T>(T) {
      const auto* first = reinterpret_cast<const T*>(words_[slot].data());
      return test::Values(first, first + length);
    });
  }

  std::int64_t length = 0;
  std::vector<std::uint64_t> arguments;

 private:
  std::vector<std::vector<std::uint64_t>> words_;
  std::vector<DType> types_;
};

void check_against_interpreter(const Machine& machine) {
  for (const DType type : with_halves()) {
    const Function body = every_op(type);
    const Buffers compiled(body, type);
    const LoadedCode code(compile_for_cpu(std::span(&body, 1), machine, CpuOutput::object));
    Tile tile{.x_end = compiled.length, .width = compiled.length};
    code.entry()(compiled.arguments.data(), &tile);

    const Buffers interpreted(body, type);
    const Triple threads{interpreted.length, 1, 1};
    REQUIRE(Interpreter(body).run({threads, threads}, interpreted.arguments).site == Fault::none);
    for (std::size_t slot = 2; slot < body.slot_count(); ++slot) {
      INFO(type, " in slot ", slot);
      CHECK(test::identical(compiled.values(slot), interpreted.values(slot)));
    }
  }
}

TEST_CASE("this processor without libmvec agrees with the interpreter") {
  Machine machine = host_machine();
  machine.has_vector_math = false;
  check_against_interpreter(machine);
}

TEST_CASE("ONEPASS_CPU restricts a processor, and refuses what it cannot run") {
  const Machine haswell{sse2.triple, "haswell",
                        "+sse2,+sse4.2,+popcnt,+avx2,+fma,+bmi,+bmi2,+f16c,+lzcnt,+movbe,-avx512f",
                        true};
  const Function body = elementwise(DType::float32, std::array{Op::sin, Op::multiply});
  CHECK(describe_compiler(restricted(haswell, "")) == describe_compiler(haswell));
  CHECK(describe_compiler(restricted(haswell, "native")) == describe_compiler(haswell));
  CHECK(assembly(body, restricted(haswell, "sse2")).find("%ymm") == std::string::npos);
  const std::string scalar = assembly(body, restricted(haswell, "avx2,scalar-math"));
  CHECK(has_line(scalar, "mulps", "%ymm"));
  CHECK(has_line(scalar, "call", "\tsinf"));

  CHECK_RAISES(DeviceError, "(haswell) lacks avx512f", restricted(haswell, "avx512"));
  CHECK_RAISES(DeviceError, "lacks sse2", restricted(neon, "sse2"));
  CHECK_RAISES(DeviceError, "is \"avx\"; set it to", restricted(haswell, "avx"));
  CHECK_RAISES(DeviceError, "set it to one of", restricted(haswell, "avx2,sse2"));
}

#if defined(__x86_64__)
TEST_CASE("the library writes SSE2" * doctest::skip()) {
  const std::string code =
      vectorize<float(float)>([](auto x) { return sin(x); }).source(Target::cpu);
  CHECK(code.find("\"prefer-vector-width\"=\"128\"") != std::string::npos);
  CHECK(code.find("_ZGV") == std::string::npos);
}

TEST_CASE("the library refuses an unknown processor" * doctest::skip()) {
  CHECK_RAISES(DeviceError, "ONEPASS_CPU", (arange(3) + 1).item(0));
}

TEST_CASE("the library reads ONEPASS_CPU") {
  test::run_skipped_case("the library writes SSE2", {"ONEPASS_CPU=sse2,scalar-math"});
  test::run_skipped_case("the library refuses an unknown processor", {"ONEPASS_CPU=z80"});
}

TEST_CASE("SSE2 agrees with the interpreter") {
  check_against_interpreter({host_machine().triple, sse2.cpu});
}
#endif

}  // namespace
}  // namespace onepass::detail
