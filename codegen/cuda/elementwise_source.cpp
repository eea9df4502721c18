// In a whole, aligned tile each thread moves packs of up to 16 bytes, and loads all its packs
// before it uses any. Other tiles go element by element. Either way a thread handles the same
// elements in every stage, so its cell of a scratch slot is private and needs no barrier.
//
// A stencil's tile is a patch of many rows, so that the block's cache serves the rows above and
// below. Each pack is then one element of a row of its own.
//
// A transposed input is read along its own rows: each thread of a square tile loads the element of
// the thread mirrored in the diagonal, and the two swap values through shared memory.
#include "codegen/cuda/elementwise_source.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "codegen/cuda/tiling.hpp"

namespace onepass::detail::inline codegen {
namespace {

using Stream = Traffic::Stream;

/// Prints the work on one element. Its streams and transposed loads come in as parameters.
class BodyPrinter : public Printer {
 public:
  BodyPrinter(const Function& body, const Traffic& traffic, bool gathers_in_place, Code& code)
      : Printer(body, code), traffic_(traffic), gathers_in_place_(gathers_in_place) {}

  /// Prints only one transposed load and the code for its index, then a `return` of the value.
  void print_fetch(Id load) {
    skips_.assign(function_.size(), true);
    skips_[load] = false;
    for (Id id = load + 1; id-- > 0;) {
      if (skips_[id]) continue;
      for (const Id operand : function_[id].inputs()) skips_[operand] = false;
    }
    print();
    code_.line("return {};", name(load));
  }

 private:
  bool print_special(Id id) override {
    const bool is_fetch = !skips_.empty();
    if (is_fetch && skips_[id]) return true;
    const Instruction& instruction = function_[id];
    const Id memory = instruction.operands[0];
    if (instruction.op == Op::index) {
      define(id, "index");
    } else if (instruction.op == Op::fail) {
      code_.line("report(fault, {});", operands(id));
    } else if (!is_fetch && std::ranges::count(traffic_.transposed_loads, id) != 0) {
      define(id, fmt::format("e{}", id));
    } else if (is_access(instruction.op) && traffic_.is_stream(memory)) {
      const std::string element = fmt::format("e{}", memory);
      instruction.op == Op::load ? print_load(id, element) : print_store(id, element);
    } else if (instruction.op == Op::load && gathers_in_place_ &&
               function_[memory].has_flag(flag::read_only)) {
      print_load(id, element(id), "load_read_only(&{}, in_place)");
    } else {
      return traffic_.is_stream(id);
    }
    return true;
  }

  const Traffic& traffic_;
  bool gathers_in_place_;
  std::vector<bool> skips_;
};

class StagePrinter {
 public:
  StagePrinter(const Function& body, std::size_t number, const Traffic& traffic, Tiling tiling,
               Code& code)
      : body_(body), number_(number), traffic_(traffic), tiling_(tiling), code_(code) {}

  void print_body(bool gathers_in_place) {
    for (const Id load : traffic_.transposed_loads) {
      code_.line("");
      code_.line("DEVICE {} fetch_{}_{}(const u64* args, i64 index, bool in_place) {{", type(load),
                 number_, load);
      BodyPrinter(body_, traffic_, gathers_in_place, code_).print_fetch(load);
      code_.line("}}");
    }
    const auto parameter = [&](Id id, bool is_written = false) {
      return fmt::format("{}{} e{}", type(id), is_written ? "&" : "", id);
    };
    code_.line("");
    code_.line(
        "DEVICE void body_{}(const u64* args, i64 index, bool in_place, const Faults& fault{}) {{",
        number_,
        list([&](const Stream& stream) { return parameter(stream.memory, stream.is_written); },
             parameter));
    BodyPrinter(body_, traffic_, gathers_in_place, code_).print();
    code_.line("}}");
  }

  void print_stage(std::string_view parameters) {
    code_.line("");
    code_.line("DEVICE void stage_{}({}) {{", number_, parameters);
    for (const Stream& stream : traffic_.streams) {
      code_.line(fmt::runtime(is_scratch(stream) ? "{0}* p{1} = ({0}*)(cell + args[{2}] * THREADS);"
                                                 : "{0}* p{1} = ({0}*)args[{2}];"),
                 type(stream.memory), stream.memory, body_[stream.memory].immediate);
    }
    if (tiling_.tile == CudaStages::Tile::square) code_.line("const Tile square(tile, width);");
    if (tiling_.length * tiling_.packs > 1) print_packs();
    print_elements();
    code_.line("}}");
  }

 private:
  /// The body's arguments for streams and transposed loads, each after a comma.
  template <class OfStream, class OfTransposed>
  [[nodiscard]] std::string list(OfStream of_stream, OfTransposed of_transposed) const {
    std::string all;
    for (const Stream& stream : traffic_.streams) all += ", " + of_stream(stream);
    for (const Id load : traffic_.transposed_loads) all += ", " + of_transposed(load);
    return all;
  }

  [[nodiscard]] std::string_view type(Id id) const { return cuda_element_type(body_[id].type); }
  [[nodiscard]] std::string pack(Id id) const { return fmt::format("Pack<{}, LENGTH>", type(id)); }
  [[nodiscard]] bool is_scratch(const Stream& stream) const {
    return body_[stream.memory].op == Op::scratch;
  }
  [[nodiscard]] bool is_read_only(const Stream& stream) const {
    return body_[stream.memory].has_flag(flag::read_only);
  }

  [[nodiscard]] std::string_view for_tile(std::string_view linear, std::string_view square,
                                          std::string_view patch) const {
    if (tiling_.tile == CudaStages::Tile::square) return square;
    return tiling_.tile == CudaStages::Tile::patch ? patch : linear;
  }

  [[nodiscard]] std::string_view pack_index() const {
    return for_tile("tile + threadIdx.x * LENGTH + k * STEP", "square.own(k)",
                    "tile + k * width + threadIdx.x");
  }
  [[nodiscard]] std::string pack_address(const Stream& stream) const {
    return is_scratch(stream) ? fmt::format("p{}", stream.memory)
                              : fmt::format("p{} + {}", stream.memory, pack_index());
  }

  void open_pack_loop() {
    code_.line("#pragma unroll");
    code_.line("for (int k = 0; k < PACKS; ++k) {{");
  }

  void print_load_loop(bool in_place) {
    open_pack_loop();
    for (const Stream& stream : traffic_.streams) {
      if (stream.is_written) continue;
      code_.line(fmt::runtime(is_read_only(stream) && !in_place
                                  ? "e{}[k] = load_read_only((const {}*)({}));"
                                  : "e{}[k] = load_pack<{}>({});"),
                 stream.memory, pack(stream.memory), pack_address(stream));
    }
    for (const Id load : traffic_.transposed_loads) {
      code_.line("e{0}[k].at[0] = fetch_{1}_{0}(args, square.mirrored(k), {2});", load, number_,
                 in_place);
    }
    code_.line("}}");
  }

  /// Prints all the loads under one test of `in_place`, so that no branch separates two loads.
  void print_pack_loads() {
    for (const Stream& stream : traffic_.streams)
      code_.line("{} e{}[PACKS];", pack(stream.memory), stream.memory);
    for (const Id load : traffic_.transposed_loads) code_.line("{} e{}[PACKS];", pack(load), load);
    code_.line("if (in_place) {{");
    print_load_loop(true);
    code_.line("}} else {{");
    print_load_loop(false);
    code_.line("}}");
    for (const Id load : traffic_.transposed_loads) code_.line("Tile::mirror(e{});", load);
  }

  void print_packs() {
    code_.line("if (aligned && {}) {{",
               for_tile("tile + TILE <= count", "square.is_whole(count)",
                        "tile + (PACKS - 1) * width + threadIdx.x < count"));
    print_pack_loads();
    open_pack_loop();
    const auto element = [](Id id) { return fmt::format("e{}[k].at[j]", id); };
    code_.line("#pragma unroll");
    code_.line("for (int j = 0; j < LENGTH; ++j) body_{}(args, {} + j, in_place, fault{});",
               number_, pack_index(),
               list([&](const Stream& stream) { return element(stream.memory); }, element));
    // Stores get a loop of their own, since a store would hold up the gathers of the next pack.
    if (traffic_.gathers > 0) {
      code_.line("}}");
      open_pack_loop();
    }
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
    if (tiling_.tile == CudaStages::Tile::square) code_.line("if (!square.has_column()) return;");
    code_.line("#pragma unroll 1");
    code_.line("for (int j = 0; j < PACKS * LENGTH; ++j) {{");
    code_.line("const i64 i = {};", for_tile("tile + j * THREADS + threadIdx.x", "square.own(j)",
                                             "tile + j * width + threadIdx.x"));
    code_.line("if (i >= count) break;");
    const auto of_stream = [&](const Stream& stream) {
      if (is_read_only(stream))
        return fmt::format("load_element(p{} + i, in_place)", stream.memory);
      return fmt::format("p{}[{}]", stream.memory, is_scratch(stream) ? 'j' : 'i');
    };
    const auto of_transposed = [&](Id load) {
      return fmt::format("fetch_{}_{}(args, i, in_place)", number_, load);
    };
    code_.line("body_{}(args, i, in_place, fault{});", number_, list(of_stream, of_transposed));
    code_.line("}}");
  }

  const Function& body_;
  std::size_t number_;
  const Traffic& traffic_;
  Tiling tiling_;
  Code& code_;
};

std::vector<CudaStages::Alignment> alignments_of(const Kernel& kernel,
                                                 std::span<const Traffic> traffic, int length) {
  std::vector<CudaStages::Alignment> alignments;
  for (const Stage& stage : kernel.stages) {
    for (const Stream& stream : traffic[stage.body].streams) {
      const Instruction& memory = kernel.bodies[stage.body][stream.memory];
      if (memory.op != Op::buffer) continue;
      alignments.push_back({static_cast<std::uint32_t>(stage.first_argument + memory.immediate),
                            static_cast<std::uint32_t>(length * size_of(memory.type))});
    }
  }
  return alignments;
}

}  // namespace

void print_elementwise(const Kernel& kernel, std::string_view parameters, CudaStages& source,
                       Code& code) {
  std::vector<Traffic> traffic(kernel.bodies.begin(), kernel.bodies.end());
  const Tiling tiling = choose_tiling(kernel, traffic);
  source.tile = tiling.tile;
  source.block_threads = tiling.threads;
  source.tile_elements = std::int64_t{tiling.threads} * tiling.length * tiling.packs;
  source.alignments = alignments_of(kernel, traffic, tiling.length);
  code.line("constexpr int THREADS = {}, LENGTH = {}, PACKS = {};", tiling.threads, tiling.length,
            tiling.packs);
  code.line("constexpr int STEP = THREADS * LENGTH, TILE = {};",
            tiling.tile == CudaStages::Tile::patch ? "1" : "STEP * PACKS");
  if (tiling.tile == CudaStages::Tile::patch)
    code.line("typedef Patch<THREADS, {}> Tile;", CudaStages::patch_rows);
  if (tiling.tile == CudaStages::Tile::square)
    code.line("typedef Square<{}, PACKS> Tile;", CudaStages::side);

  // Apart from the table of a `take`, reused memory is read as it is written, and so is gathered
  // only if some result is scattered.
  const bool gathers_in_place =
      kernel.overwrites_gathered || std::ranges::any_of(traffic, &Traffic::scatters);
  for (std::size_t body = 0; body < kernel.bodies.size(); ++body) {
    if (tiling.tile != CudaStages::Tile::square) traffic[body].transposed_loads.clear();
    StagePrinter printer(kernel.bodies[body], body, traffic[body], tiling, code);
    printer.print_body(gathers_in_place);
    printer.print_stage(parameters);
  }
}

}  // namespace onepass::detail::inline codegen
