// Array kernels. A block takes a tile of elements through all the stages of a group. In a whole,
// aligned tile each thread moves packs of up to 16 bytes, and loads them all before it uses any.
// Other tiles go element by element. Either way a thread keeps its elements from stage to stage, so
// its cell of a scratch slot is its own and needs no barrier.
#include <fmt/format.h>

#include <algorithm>

#include "codegen/cuda/printer.hpp"
#include "codegen/cuda/team_source.hpp"
#include "ir/strict_floats.hpp"

namespace onepass::detail {
namespace {

constexpr int block_threads = 128;
constexpr int pack_bytes = 16;

/// Memory that a body accesses once, at the element's own index.
struct Stream {
  Id memory;
  bool is_written;
};

struct Traffic {
  std::vector<Stream> streams;
  /// Accesses at any other index.
  int others = 0;

  explicit Traffic(const Function& body) {
    for (const Instruction& access : body.code) {
      if (!is_access(access.op)) continue;
      const Id memory = access.operands[0];
      if (body[access.operands[1]].op != Op::index) {
        others += body[access.operands[1]].op == Op::constant ? 0 : 1;
      } else if (!includes(memory)) {
        streams.push_back({memory, access.op == Op::store});
      }
    }
  }

  [[nodiscard]] bool includes(Id memory) const {
    return std::ranges::find(streams, memory, &Stream::memory) != streams.end();
  }
};

struct Tiling {
  /// Elements in a pack, and packs for each thread.
  int length = 1;
  int packs = 1;
};

Tiling choose_tiling(const Kernel& kernel, std::span<const Traffic> traffic) {
  // Heavier bodies are bound by arithmetic, and copies of them would only cost compile time.
  constexpr std::int64_t heavy = 600;
  constexpr int loads_in_flight = 4;
  int widest = 1;
  int loads = 1;
  std::int64_t cost = 0;
  bool gathers_mostly = false;
  for (std::size_t i = 0; i < traffic.size(); ++i) {
    const auto& streams = traffic[i].streams;
    for (const Stream& stream : streams)
      widest = std::max(widest, size_of(kernel.bodies[i][stream.memory].type));
    const auto reads = std::ranges::count(streams, false, &Stream::is_written);
    loads = std::max(loads, static_cast<int>(reads) + traffic[i].others);
    cost = std::max(cost, kernel.bodies[i].cost());
    gathers_mostly |= traffic[i].others >= std::ssize(streams);
  }
  if (cost > heavy) return {};
  // Packs would spread the neighbouring threads of a gather apart.
  const int length = gathers_mostly ? 1 : pack_bytes / widest;
  const int packs = kernel.stages.size() == 1 ? ceil_divide(loads_in_flight, loads) : 1;
  return {length, cost * length * packs > 2 * heavy ? 1 : packs};
}

/// One element's work, with its streams as parameters.
class BodyPrinter : public Printer {
 public:
  BodyPrinter(const Function& body, const Traffic& traffic, Code& code)
      : Printer(body, code), traffic_(traffic) {}

 private:
  bool print_special(Id id) override {
    const Instruction& instruction = function_[id];
    const Id memory = instruction.operands[0];
    if (instruction.op == Op::index) {
      define(id, "index");
    } else if (instruction.op == Op::fail) {
      code_.line("report(fault, {});", operands(id));
    } else if (is_access(instruction.op) && traffic_.includes(memory)) {
      const std::string element = fmt::format("e{}", memory);
      instruction.op == Op::load ? print_load(id, element) : print_store(id, element);
    } else if (instruction.op == Op::load && function_[memory].has_flag(flag::read_only)) {
      // In place, a result may be the very memory that is read here with the same strides.
      print_load(id, element(id), "load_read_only(&{}, in_place)");
    } else {
      return traffic_.includes(id);
    }
    return true;
  }

  const Traffic& traffic_;
};

class StagePrinter {
 public:
  StagePrinter(const Function& body, std::size_t number, const Traffic& traffic, Tiling tiling,
               Code& code)
      : body_(body), number_(number), traffic_(traffic), tiling_(tiling), code_(code) {}

  void print(std::string_view parameters) {
    code_.line("");
    code_.line("DEVICE void body_{}(const u64* args, i64 index, bool in_place, i64* fault{}) {{",
               number_, each([&](const Stream& stream) {
                 return fmt::format(", {}{} e{}", type(stream), stream.is_written ? "&" : "",
                                    stream.memory);
               }));
    BodyPrinter(body_, traffic_, code_).print();
    code_.line("}}");
    code_.line("");
    code_.line("DEVICE void stage_{}({}) {{", number_, parameters);
    for (const Stream& stream : traffic_.streams) {
      code_.line(fmt::runtime(is_scratch(stream) ? "{0}* p{1} = ({0}*)(cell + args[{2}] * THREADS);"
                                                 : "{0}* p{1} = ({0}*)args[{2}];"),
                 type(stream), stream.memory, body_[stream.memory].immediate);
    }
    if (tiling_.length * tiling_.packs > 1) print_packs();
    print_elements();
    code_.line("}}");
  }

 private:
  template <class F>
  [[nodiscard]] std::string each(F text) const {
    std::string all;
    for (const Stream& stream : traffic_.streams) all += text(stream);
    return all;
  }

  [[nodiscard]] std::string_view type(const Stream& stream) const {
    return cuda_element_type(body_[stream.memory].type);
  }
  [[nodiscard]] bool is_scratch(const Stream& stream) const {
    return body_[stream.memory].op == Op::scratch;
  }
  [[nodiscard]] bool is_read_only(const Stream& stream) const {
    return body_[stream.memory].has_flag(flag::read_only);
  }
  [[nodiscard]] std::string pack(const Stream& stream) const {
    return fmt::format("Pack<{}, LENGTH>", type(stream));
  }

  [[nodiscard]] std::string pack_address(const Stream& stream) const {
    return fmt::format("p{}{}", stream.memory, is_scratch(stream) ? "" : " + first + k * STEP");
  }

  void open_pack_loop() {
    code_.line("#pragma unroll");
    code_.line("for (int k = 0; k < PACKS; ++k) {{");
  }

  void print_packs() {
    code_.line("if (aligned && tile + TILE <= count) {{");
    code_.line("const i64 first = tile + threadIdx.x * LENGTH;");
    for (const Stream& stream : traffic_.streams)
      code_.line("{} e{}[PACKS];", pack(stream), stream.memory);
    open_pack_loop();
    for (const Stream& stream : traffic_.streams) {
      if (stream.is_written) continue;
      code_.line(
          fmt::runtime(is_read_only(stream) ? "e{}[k] = load_read_only((const {}*)({}), in_place);"
                                            : "e{}[k] = load_pack<{}>({});"),
          stream.memory, pack(stream), pack_address(stream));
    }
    code_.line("}}");
    open_pack_loop();
    code_.line("#pragma unroll");
    code_.line(
        "for (int j = 0; j < LENGTH; ++j) body_{}(args, first + k * STEP + j, in_place, fault{});",
        number_,
        each([](const Stream& stream) { return fmt::format(", e{}[k].at[j]", stream.memory); }));
    for (const Stream& stream : traffic_.streams) {
      if (!stream.is_written) continue;
      code_.line("{}({}, e{}[k]);", is_scratch(stream) ? "store_pack" : "store_global_pack",
                 pack_address(stream), stream.memory);
    }
    code_.line("}}");
    code_.line("return;");
    code_.line("}}");
  }

  void print_elements() {
    code_.line("#pragma unroll 1");
    code_.line("for (int j = 0; j < PACKS * LENGTH; ++j) {{");
    code_.line("const i64 i = tile + j * THREADS + threadIdx.x;");
    code_.line("if (i >= count) break;");
    code_.line("body_{}(args, i, in_place, fault{});", number_, each([&](const Stream& stream) {
                 if (is_read_only(stream))
                   return fmt::format(", load_element(p{} + i, in_place)", stream.memory);
                 return fmt::format(", p{}[{}]", stream.memory, is_scratch(stream) ? 'j' : 'i');
               }));
    code_.line("}}");
  }

  const Function& body_;
  std::size_t number_;
  const Traffic& traffic_;
  Tiling tiling_;
  Code& code_;
};

/// Where each group starts in the table, and where the last one ends. Then a word for each stage,
/// with its body above its first argument.
std::vector<std::uint64_t> schedule_of(const Kernel& kernel, std::uint32_t groups) {
  if (kernel.stages.size() == 1) return {};
  std::vector<std::uint64_t> words(groups + 1, kernel.argument_count + groups + 1);
  for (const Stage& stage : kernel.stages) {
    words.push_back(std::uint64_t{stage.body} << 32 | stage.first_argument);
    words[stage.group + 1] = kernel.argument_count + words.size();
  }
  return words;
}

void print_dispatch(const Kernel& kernel, std::string_view arguments, Code& code) {
  code.line("for (u32 stage = starts[group]; stage < starts[group + 1]; ++stage) {{");
  code.line("const u64* args = table.words + (u32)table.words[stage];");
  code.line("switch (table.words[stage] >> 32) {{");
  for (std::size_t body = 0; body < kernel.bodies.size(); ++body) {
    code.line("case {0}: stage_{0}({1}); break;", body, arguments);
  }
  code.line("}}");
  code.line(
      R"(asm volatile("" ::: "memory");  // The next stage may read a cell as another type.)");
  code.line("}}");
}

void print_elementwise(const Kernel& kernel, std::string_view parameters, CudaStages& source,
                       Code& code) {
  const std::vector<Traffic> traffic(kernel.bodies.begin(), kernel.bodies.end());
  const Tiling tiling = choose_tiling(kernel, traffic);
  source.block_threads = block_threads;
  source.tile_elements = std::int64_t{block_threads} * tiling.length * tiling.packs;
  for (const Stage& stage : kernel.stages) {
    for (const Stream& stream : traffic[stage.body].streams) {
      const Instruction& memory = kernel.bodies[stage.body][stream.memory];
      if (memory.op != Op::buffer) continue;
      source.alignments.push_back(
          {static_cast<std::uint32_t>(stage.first_argument + memory.immediate),
           static_cast<std::uint32_t>(tiling.length * size_of(memory.type))});
    }
  }
  code.line("constexpr int THREADS = {}, LENGTH = {}, PACKS = {};", block_threads, tiling.length,
            tiling.packs);
  code.line("constexpr int STEP = THREADS * LENGTH, TILE = STEP * PACKS;");
  for (std::size_t body = 0; body < kernel.bodies.size(); ++body) {
    StagePrinter(kernel.bodies[body], body, traffic[body], tiling, code).print(parameters);
  }
}

}  // namespace

CudaStages cuda_source(const Kernel& kernel, std::size_t parameter_limit) {
  const StrictFloats strict;
  CudaStages source;
  source.may_contract = may_contract(kernel.bodies);
  source.groups = kernel.stages.back().group + 1;
  source.schedule = schedule_of(kernel, source.groups);

  const bool has_scratch = kernel.scratch_slots > 0;
  const std::string parameters = fmt::format(
      "const u64* args, i64 tile, i64 count, i64 width, bool aligned, bool in_place, i64* fault{}",
      has_scratch ? ", uint4* cell" : "");
  const std::string arguments = fmt::format("args, tile, count, width, aligned, in_place, fault{}",
                                            has_scratch ? ", scratch + threadIdx.x" : "");
  Code code;
  code.line("");
  (kernel.team ? print_teams : print_elementwise)(kernel, parameters, source, code);

  const std::string table =
      code.declare_table(source, kernel.argument_count + source.schedule.size(), parameter_limit);
  code.line(R"(extern "C" __global__ void __launch_bounds__(THREADS))");
  code.line("{}(i64 count, i64 width, i32 aligned, i32 in_place, i64* fault, {}) {{",
            cuda_entry_name, table);
  if (has_scratch) code.line("__shared__ uint4 scratch[{} * THREADS];", kernel.scratch_slots);
  const bool is_scheduled = !source.schedule.empty();
  if (is_scheduled) {
    code.line("const u64* starts = table.words + {};", kernel.argument_count);
    code.line("for (u32 group = blockIdx.y; group < {}; group += gridDim.y) {{", source.groups);
  } else {
    code.line("const u64* args = table.words;");
  }
  code.line(
      "for (i64 tile = (i64)blockIdx.x * TILE; tile < count; tile += (i64)gridDim.x * TILE) {{");
  is_scheduled ? print_dispatch(kernel, arguments, code) : code.line("stage_0({});", arguments);
  code.line("}}");
  if (is_scheduled) code.line("}}");
  code.line("}}");
  source.text = code.finish();
  return source;
}

}  // namespace onepass::detail
