#include <array>
#include <atomic>
#include <limits>
#include <mutex>
#include <onepass/detail/gpu_count.hpp>

#include "runtime/cuda/algorithms.hpp"
#include "runtime/cuda/commands.hpp"
#include "runtime/cuda/grid.hpp"
#include "runtime/cuda/sorts.hpp"
#include "runtime/cuda/stages.hpp"
#include "runtime/device/cache.hpp"

namespace onepass::detail::inline runtime {
namespace cuda {
namespace {

class Card final : public Device {
 public:
  Card(int number, std::uint64_t pool_limit) : context_(number), space_(context_) {
    space_.keep_at_most(pool_limit);
    write_log(LogLevel::info, "cuda: opened device {} with driver {} and NVRTC {}, for {}_{}",
              number, version_text(context_.driver.version), version_text(context_.nvrtc.version()),
              context_.architecture.is_exact ? "sm" : "compute", context_.architecture.number);
  }

  [[nodiscard]] const Context& context() const { return context_; }

  MemorySpace* memory_space() override { return &space_; }

  std::shared_ptr<const StagesProgram> compile(const Kernel& kernel) override {
    Hash key;
    for (const Function& body : kernel.bodies) key.add(body.code);
    key.add(kernel.stages);
    key.add(std::array{kernel.subgroup.value_or(-1), kernel.overwrites_gathered ? 1 : 0,
                       kernel.is_stencil ? 1 : 0});
    key.add(std::array{kernel.scratch_slots, kernel.argument_count});
    return stages_.get(key, [&] { return Stages(space_, fault_slots_, kernel); });
  }

  std::shared_ptr<const GridProgram> compile(const Function& thread) override {
    return grids_.get(thread.hash(), [&] { return GridKernel(space_, fault_slots_, thread); });
  }

  CompiledSorting compile(const Sorting& sorting) override {
    auto program = std::make_shared<Sorts>(routines_, sorting);
    return {program, program->workspace_bytes()};
  }

  void wait(Stream stream) override {
    const StreamScope scope(space_.captures, stream);
    refuse_if_capturing("synchronize", "wait once the graph has been launched");
    space_.apply_limit();
    context_.call(context_.driver.cuStreamSynchronize, stream);
  }

  DeviceAlgorithms* algorithms() override { return &algorithms_; }

  std::unique_ptr<CommandList> new_command_list(Stream stream) override {
    return std::make_unique<Commands>(routines_, graphs_, fault_slots_, stream);
  }

  void prepare_commands(bool for_loops) override {
    routines_.module({Routine::Kind::chore});
    if (for_loops) static_cast<void>(graphs_.has_loops());
  }

 private:
  Context context_;
  MemorySpace space_;
  FaultSlots fault_slots_{context_};
  Routines routines_{space_};
  Algorithms algorithms_{routines_};
  Graphs graphs_{routines_};
  Cache<Stages> stages_{programs_kept};
  Cache<GridKernel> grids_{programs_kept};
};

constexpr int max_cards = 64;
constinit std::array<std::atomic<Card*>, max_cards> cards{};
/// Guards the opening of a card, and `pool_limit`.
constinit std::mutex mutex;
/// By default a pool gives its spare memory back at every wait, and mapping it again is slow.
constinit std::uint64_t pool_limit = UINT64_MAX;

[[gnu::noinline]] Card& open_first_time(int number) {
  const Timed timed(Activity::other, "open the GPU");
  const int count = gpu_count();
  if (number < 0 || number >= count) {
    raise<DeviceError>(
        "cuda: there is no device {}, as the driver finds {}, numbered from 0; choose one of "
        "those, or check CUDA_VISIBLE_DEVICES",
        number, count);
  }
  const std::lock_guard lock(mutex);
  if (cards[number] == nullptr) cards[number] = new Card(number, pool_limit);
  return *cards[number];
}

Device& open(int number) {
  Card* card =
      number >= 0 && number < max_cards ? cards[number].load(std::memory_order_acquire) : nullptr;
  if (card == nullptr) return open_first_time(number);
  card->context().check_usable();
  return *card;
}

/// Compiles to PTX without a driver. Any NVRTC will do, so the code is for an architecture that
/// every NVRTC supports.
std::string ptx_of(const Kernel& kernel) {
  constexpr int capability = 80;
  static const Nvrtc nvrtc(std::numeric_limits<int>::max());
  const CudaStages source = cuda_source(kernel, cuda_large_parameter_limit);
  std::string ptx =
      nvrtc.compile(source.text, {nvrtc.architecture_for(capability).number}, source.may_contract);
  ptx.erase(ptx.find_last_not_of('\0') + 1);
  return ptx;
}

/// Visits the open cards, but none in a forked child, which has no GPU work or memory of its own.
template <class Visit>
void for_each_card(Visit visit) {
  if (Driver::is_forked()) return;
  for (Card* card : cards) {
    if (card != nullptr) visit(*card);
  }
}

void wait_for_all() {
  for_each_card([](Card& card) { card.wait(nullptr); });
}

void limit_pools(std::size_t bytes) {
  const std::lock_guard lock(mutex);
  pool_limit = bytes;
  for_each_card([&](Card& card) { card.memory_space()->keep_at_most(bytes); });
}

void release_pools() {
  for_each_card([](Card& card) { card.memory_space()->trim(); });
}

}  // namespace
}  // namespace cuda

int gpu_count() { return std::min(cuda::Driver::get().device_count, cuda::max_cards); }

constinit const Backend cuda_backend{
    .name = "cuda",
    .describe =
        [] {
          return CostModel{.parallelism = Parallelism::simt,
                           .has_rows = false,
                           .register_bytes = 4,
                           .registers = 128,
                           .scratch_bytes = cuda_nest_scratch_bytes,
                           .max_scratch_slots = cuda_max_scratch_slots,
                           .longest_held_row = 1 << 15,
                           .enough_rows = 256,
                           .pack_reuse = 64};
        },
    .stages_source =
        [](const Kernel& kernel) { return cuda_source(kernel, cuda_large_parameter_limit).text; },
    .stages_assembly = cuda::ptx_of,
    .grid_source =
        [](const Function& thread) { return cuda_source(thread, cuda_large_parameter_limit).text; },
    .open = cuda::open,
    .wait_for_all = cuda::wait_for_all,
    .limit_pools = cuda::limit_pools,
    .release_pools = cuda::release_pools,
    .replica_bytes = [](bool cooperates) { return cooperates ? 0 : cuda_replica_bytes; },
};

}  // namespace onepass::detail::inline runtime
