// Grid kernels: one CUDA thread for each of the user's.
#include <algorithm>

#include "codegen/cuda/printer.hpp"
#include "ir/core/strict_floats.hpp"
#include "ir/kernel/atomics.hpp"
#include "ir/kernel/grid.hpp"
#include "ir/passes/divergence.hpp"
#include "ir/passes/passes.hpp"

namespace onepass::detail::inline codegen {
namespace {

constexpr std::string_view axis_names = "xyz";

class ThreadPrinter : public Printer {
 public:
  ThreadPrinter(const Function& thread, Code& code)
      : Printer(thread, code),
        replicas_(find_replicas(thread)),
        shared_(thread, replicas_.empty() ? Op::shared : Op::replica),
        checks_barriers_(thread.contains(Op::barrier) &&
                         Divergence(thread, ThreadScope::block).diverges_at_a_barrier()),
        checks_warps_(thread.contains(Op::reconverge)) {}

  [[nodiscard]] bool may_fail() const {
    return checks_barriers_ || checks_warps_ || function_.contains(Op::fail);
  }

  /// The shared arrays, and then a word for the barrier checks if there are any.
  [[nodiscard]] std::int64_t shared_bytes() const {
    return shared_.bytes + (checks_barriers_ ? 4 : 0);
  }

  void print_thread() {
    code_.line("const u64* args = table.words;");
    if (may_fail()) code_.line("const Faults& fault = head.faults;");
    if (shared_bytes() > 0) code_.line("extern __shared__ uint4 shared[];");
    if (!replicas_.empty()) return print_strides();
    if (shared_.bytes > 0 && may_fail()) clear_shared_memory();
    for (std::size_t axis = 0; axis < axis_names.size(); ++axis)
      code_.line("const i64 block_{0} = head.words[{1}] + blockIdx.{0};", axis_names[axis], axis);
    print_in_block();
  }

 private:
  void print_in_block() {
    for (const char axis : axis_names)
      code_.line("const i64 {0} = block_{0} * blockDim.{0} + threadIdx.{0};", axis);
    code_.line("if (x >= (i64)args[{}] || y >= (i64)args[{}] || z >= (i64)args[{}]) return;",
               grid_slot::threads, grid_slot::threads + 1, grid_slot::threads + 2);
    if (uses_warps(function_)) {
      code_.line(
          "const u32 in_block = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + "
          "threadIdx.x;");
    }
    print();
    if (checks_barriers_) return print_barrier(function_.size());
    if (checks_warps_) print_reconverge(no_id);
  }

  /// Runs many of the user's blocks on one set of replicas. A thread that returns leaves only the
  /// lambda, and so still does its share at the end.
  void print_strides() {
    const auto cells = [&](const Replica& replica) {
      return fmt::format("({}*)(shared + {}), {}, {}", cuda_element_type(replica.type),
                         shared_.offsets[replica.id] / 16, replica.cells,
                         cuda_literal(replica.type, neutral_operand(replica.atomic, replica.type)));
    };
    for (const Replica& replica : replicas_) code_.line("clear_replica({});", cells(replica));
    code_.line("__syncthreads();");
    for (std::size_t axis = 3; axis-- > 0;) {
      code_.line(
          "for (i64 block_{0} = blockIdx.{0}; block_{0} * blockDim.{0} < (i64)args[{1}]; block_{0} "
          "+= gridDim.{0})",
          axis_names[axis], grid_slot::threads + axis);
    }
    code_.line("[&] {{");
    print_in_block();
    code_.line("}}();");
    code_.line("__syncthreads();");
    for (const Replica& replica : replicas_) {
      code_.line("apply_replica({}, [&](u32 i, {} value) {{ {}(({}*)args[{}] + i, value); }});",
                 cells(replica), cuda_type(replica.type), info(replica.atomic).name,
                 cuda_element_type(replica.type), replica.slot);
    }
  }

  /// Zeroes shared memory. Other threads go on after one has failed, and should not read stale data
  /// from the elements that the failed thread never wrote.
  void clear_shared_memory() {
    code_.line(
        "for (u32 i = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x; i < {};",
        shared_.bytes / 16);
    code_.line("     i += blockDim.x * blockDim.y * blockDim.z) shared[i] = {{}};");
    code_.line("__syncthreads();");
  }

  /// Barriers and the kernel's end have one too, at `no_id`, or lanes that skip a check would leave
  /// the others waiting there.
  void print_reconverge(Id place) {
    code_.line("if (!lanes_meet_at({}u)) return report(fault, {}, 0, x, y, z);", place,
               Fault::divergent_warp);
  }

  void print_barrier(Id id) {
    if (checks_warps_) print_reconverge(no_id);
    if (!checks_barriers_) return code_.line("__syncthreads();");
    code_.line("if (!all_meet_at({}, (u32*)(shared + {}))) return report(fault, {}, 0, x, y, z);",
               id, shared_.bytes / 16, Fault::divergent_barrier);
  }

  bool print_special(Id id) override {
    const Instruction& instruction = function_[id];
    const auto axis = [&] { return axis_names[instruction.immediate]; };
    const std::string_view element_type = cuda_element_type(instruction.type);
    switch (instruction.op) {
      case Op::index: define(id, fmt::format("{}", axis())); break;
      case Op::thread_index: define(id, fmt::format("threadIdx.{}", axis())); break;
      case Op::block_index: define(id, fmt::format("block_{}", axis())); break;
      case Op::shared:
      case Op::replica:
        code_.line("{0}* {1} = ({0}*)(shared + {2});", element_type, name(id),
                   shared_.offsets[id] / 16);
        break;
      case Op::local:
        code_.line("{} {}[{}];", element_type, name(id), instruction.immediate);
        break;
      case Op::barrier: print_barrier(id); break;
      case Op::warp: define(id, "in_block / 32"); break;
      case Op::lane: define(id, "in_block % 32"); break;
      case Op::shuffle:
        define(id, fmt::format("from_lane({}{})", operands(id),
                               instruction.inputs().size() > 2 ? ", in_block % 32" : ""));
        break;
      case Op::ballot: define(id, fmt::format("__ballot_sync(~0u, {})", operands(id))); break;
      case Op::warp_barrier: code_.line("__syncwarp();"); break;
      case Op::reconverge: print_reconverge(id); break;
      case Op::fence:
        code_.line("__threadfence{}();",
                   instruction.immediate == fence_scope::block ? "_block" : "");
        break;
      case Op::fail: code_.line("return report(fault, {});", operands(id)); break;
      default: return false;
    }
    return true;
  }

  std::vector<Replica> replicas_;
  /// A kernel has shared arrays or replicas, not both.
  MemoryMap shared_;
  bool checks_barriers_;
  bool checks_warps_;
};

}  // namespace

CudaGrid cuda_source(const Function& thread, std::size_t parameter_limit,
                     std::int64_t block_bound) {
  const StrictFloats strict;
  Code code;
  const Function flushed = flush_in_software(thread);
  ThreadPrinter printer(flushed, code);
  CudaGrid source;
  source.shared_bytes = printer.shared_bytes();
  source.table_words = std::max<std::size_t>(thread.slot_count(), grid_slot::first_argument);
  source.may_contract = may_contract({&thread, 1});
  source.may_fail = printer.may_fail();
  source.strides = thread.contains(Op::replica);

  const std::string parameters = code.declare_table(source, source.table_words, parameter_limit);
  code.line(R"(extern "C" __global__ void{})",
            block_bound > 0 ? fmt::format(" __launch_bounds__({})", block_bound) : "");
  code.line("{}({}) {{", cuda_entry_name, parameters);
  printer.print_thread();
  code.line("}}");
  source.text = code.finish();
  return source;
}

}  // namespace onepass::detail::inline codegen
