// A card's command list. Copies and counters are kernels too, so that a graph has one kind of node.
#pragma once

#include "runtime/cuda/graphs.hpp"
#include "runtime/device/command_list.hpp"

namespace onepass::detail::inline runtime::cuda {

/// Needs a `StreamScope` for as long as it lives.
class Commands final : public CommandList, public Recycled {
 public:
  Commands(Routines& routines, Graphs& graphs, FaultSlots& fault_slots, Stream stream)
      : routines_(routines), graphs_(graphs), fault_slots_(fault_slots), stream_(stream) {}

  void launch(const StagesProgram& kernel, const Launch& launch, const Call& call, bool in_place,
              std::int64_t tag) override;
  void copy(Memory& to, Memory& from, std::size_t offset) override;
  void clear(Memory& memory) override;
  void set_counters(Memory& counters, std::int64_t first) override;
  void advance_counters(Memory& counters) override;

  bool has_loops() override { return graphs_.has_loops(); }
  void begin_loop(Memory& tested, Memory* limit, const Test& test) override;
  void end_loop() override;

  [[nodiscard]] std::size_t size() const override { return commands_.size(); }
  std::unique_ptr<Outcome> run(std::int64_t times) override;

 private:
  void add_chore(Routine::Chore chore, Memory& to, std::uint64_t argument);
  void add_test(Command::Kind kind);

  Routines& routines_;
  Graphs& graphs_;
  FaultSlots& fault_slots_;
  Stream stream_;
  std::vector<Command, Recycler<Command>> commands_;
  std::vector<Memory*, Recycler<Memory*>> memories_;
  /// Of the open loops.
  std::vector<Test> tests_;
  /// Null until a launch may fail.
  std::unique_ptr<FaultReport> report_;
};

}  // namespace onepass::detail::inline runtime::cuda
