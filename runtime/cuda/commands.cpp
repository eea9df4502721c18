#include "runtime/cuda/commands.hpp"

#include <algorithm>

#include "runtime/cuda/sorts.hpp"
#include "runtime/cuda/stages.hpp"

namespace onepass::detail::inline runtime::cuda {

void Commands::launch(const StagesProgram& kernel, const Launch& launch, const Call& call,
                      bool in_place, std::int64_t tag) {
  if (!launch.sorting && launch.extent().count() == 0) return;
  for (const std::shared_ptr<Memory>& memory : call.memories) memories_.push_back(memory.get());
  if (launch.sorting) {
    return static_cast<const Sorts&>(kernel).for_each_kernel(
        call, [&](const KernelCall& each) { commands_.push_back({each}); });
  }
  const auto& stages = static_cast<const Stages&>(kernel);
  KernelCall prepared = stages.prepare(launch, call, in_place);
  if (stages.may_fail()) {
    if (report_ == nullptr) report_ = std::make_unique<FaultReport>(fault_slots_, stream_);
    prepared.head.faults = report_->addresses(tag);
  }
  if (prepared.table_copy != nullptr) memories_.push_back(prepared.table_copy.get());
  commands_.push_back({std::move(prepared)});
}

void Commands::add_chore(Routine::Chore chore, Memory& to, std::uint64_t argument) {
  memories_.push_back(&to);
  commands_.push_back({routines_.call(
      {Routine::Kind::chore}, Routine::chore_blocks(static_cast<std::int64_t>(to.bytes)),
      {static_cast<std::uint64_t>(chore), on_device(to).address(), to.bytes, argument})});
}

void Commands::copy(Memory& to, Memory& from, std::size_t offset) {
  memories_.push_back(&from);
  add_chore(Routine::Chore::copy, to, on_device(from).address() + offset);
}

void Commands::clear(Memory& memory) { add_chore(Routine::Chore::clear, memory, 0); }

void Commands::set_counters(Memory& counters, std::int64_t first) {
  add_chore(Routine::Chore::set_counters, counters, first);
}

void Commands::advance_counters(Memory& counters) {
  add_chore(Routine::Chore::advance_counters, counters, 0);
}

void Commands::add_test(Command::Kind kind) {
  const auto& [flag, counter, limit_address, limit] = tests_.back();
  KernelCall call =
      routines_.call({Routine::Kind::test_condition}, 1,
                     {flag, counter, limit_address, static_cast<std::uint64_t>(limit)});
  call.block = {1, 1, 1};
  if (report_ != nullptr) call.head.faults = report_->addresses();
  commands_.push_back({std::move(call), kind});
}

void Commands::begin_loop(Memory& tested, Memory* limit, const Test& test) {
  memories_.push_back(&tested);
  if (limit != nullptr) memories_.push_back(limit);
  tests_.push_back(test);
  add_test(Command::Kind::begin_loop);
}

void Commands::end_loop() {
  add_test(Command::Kind::end_loop);
  tests_.pop_back();
}

std::unique_ptr<Outcome> Commands::run(std::int64_t times) {
  if (commands_.empty()) return nullptr;
  std::ranges::sort(memories_);
  memories_.erase(std::unique(memories_.begin(), memories_.end()), memories_.end());
  graphs_.run(commands_, times, memories_, stream_, report_.get());
  commands_.clear();
  memories_.clear();
  return std::move(report_);
}

}  // namespace onepass::detail::inline runtime::cuda
