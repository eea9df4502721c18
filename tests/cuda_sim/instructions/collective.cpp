// Barriers, shuffles, votes and matches. The scheduler gathers the threads before these run.
#include "fault.hpp"
#include "instructions/decoder.hpp"

namespace onepass::cuda_sim {
namespace {

enum class Shuffle { up, down, butterfly, index };

Lanes members_of(const Warp& warp, const Instruction& instruction, int lane) {
  return static_cast<Lanes>(warp.row(instruction.members)[lane]);
}

// Operands: the result, whether the source was in range, the value, the lane and the segments.
template <Shuffle mode>
void shuffle(Warp& warp, const Instruction& instruction, Lanes lanes) {
  const auto row = [&](int index) { return warp.row(instruction.operands[index]); };
  std::array<Word, warp_size> received{};
  for_each_lane(lanes, [&](int lane) {
    const int step = from_word<int>(row(3)[lane]) & 31;
    const int segments = from_word<int>(row(4)[lane]);
    const int fixed_bits = segments >> 8 & 31;
    const int bound = (lane & fixed_bits) | (segments & 31 & ~fixed_bits);
    int source = (lane & fixed_bits) | (step & ~fixed_bits);
    if (mode == Shuffle::up) source = lane - step;
    if (mode == Shuffle::down) source = lane + step;
    if (mode == Shuffle::butterfly) source = lane ^ step;
    const bool in_range = mode == Shuffle::up ? source >= bound : source <= bound;
    if (!in_range) source = lane;
    if (!has_lane(lanes & members_of(warp, instruction, lane), source)) {
      warp.lane = lane;
      fail(Status::launch_failed, "partial warp: shuffle from lane {}, which takes no part",
           source);
    }
    received[lane] = row(2)[source];
    row(1)[lane] = to_word(in_range);
  });
  for_each_lane(lanes, [&](int lane) { row(0)[lane] = received[lane]; });
}

template <class Tally>
Handler vote(Tally /*lambda*/) {
  return [](Warp& warp, const Instruction& instruction, Lanes lanes) {
    const Lanes in_favour = lanes_where(warp.row(instruction.operands[1]));
    for_each_lane(lanes, [&](int lane) {
      const Lanes voters = lanes & members_of(warp, instruction, lane);
      warp.row(instruction.operands[0])[lane] = to_word(Tally{}(in_favour & voters, voters));
    });
  };
}

void synchronize_warp(Warp& warp, const Instruction& instruction, Lanes lanes) {
  warp.shared.tick();
  for_each_lane(lanes, [&](int lane) {
    warp.shared.synchronize_lanes(warp.index, lane, members_of(warp, instruction, lane));
  });
}

void report_active_lanes(Warp& warp, const Instruction& instruction, Lanes lanes) {
  for_each_lane(lanes, [&](int lane) { warp.row(instruction.operands[0])[lane] = lanes; });
}

// The mask of members is always the last operand.
Instruction& emit_collective(Decoder& d, Handler handler, std::initializer_list<Row> operands) {
  if (!d.take("sync")) d.refuse();
  const Row members = d.row(d.operand_count() - 1);
  Instruction& instruction = d.emit(handler, operands);
  instruction.flow = Flow::warp_collective;
  instruction.members = members;
  return instruction;
}

Handler take_shuffle(Decoder& d) {
  if (d.take("up")) return shuffle<Shuffle::up>;
  if (d.take("down")) return shuffle<Shuffle::down>;
  if (d.take("bfly")) return shuffle<Shuffle::butterfly>;
  if (d.take("idx")) return shuffle<Shuffle::index>;
  d.refuse();
}

Handler take_vote(Decoder& d) {
  if (d.take("ballot")) return vote([](Lanes ayes, Lanes) { return ayes; });
  if (d.take("any")) return vote([](Lanes ayes, Lanes) { return ayes != 0; });
  if (d.take("all")) return vote([](Lanes ayes, Lanes voters) { return ayes == voters; });
  if (d.take("uni"))
    return vote([](Lanes ayes, Lanes voters) { return ayes == 0 || ayes == voters; });
  d.refuse();
}

void decode_barrier(Decoder& d) {
  if (d.take("warp")) {
    emit_collective(d, synchronize_warp, {});
    return;
  }
  d.take("cta");
  const bool is_aligned = d.take("aligned") || d.opcode() == "bar";
  if (d.operand_count() == 1 && d.take("sync")) {
    d.emit(Flow::barrier).is_aligned = is_aligned;
    return;
  }
  const std::string_view reduction = d.take_any({"popc", "and", "or"});
  if (d.operand_count() != 3 || !d.take("red") || reduction.empty()) d.refuse();
  d.take_type();
  Instruction& barrier = d.emit(nullptr, {d.row(0), d.row(2)});
  barrier.flow = Flow::barrier;
  barrier.is_aligned = is_aligned;
  barrier.reduction = Reduction::count;
  if (reduction == "and") barrier.reduction = Reduction::all;
  if (reduction == "or") barrier.reduction = Reduction::any;
}

}  // namespace

bool decode_collective(Decoder& d) {
  if (d.opcode() == "bar" || d.opcode() == "barrier") {
    decode_barrier(d);
  } else if (d.opcode() == "shfl" && d.take("b32")) {
    const auto& pair = d.operand(0).items;
    emit_collective(
        d, take_shuffle(d),
        {pair.empty() ? d.row(0) : d.row(pair.front()),
         pair.empty() ? rows::discard : d.row(pair.back()), d.row(1), d.row(2), d.row(3)});
  } else if (d.opcode() == "vote") {
    d.take_type();
    emit_collective(d, take_vote(d), {d.row(0), d.row(1)});
  } else if (d.opcode() == "match" && d.take("all") && d.take("b32")) {
    const auto& pair = d.operand(0).items;
    emit_collective(d, nullptr,
                    {pair.empty() ? d.row(0) : d.row(pair.front()),
                     pair.empty() ? rows::discard : d.row(pair.back()), d.row(1)})
        .flow = Flow::warp_match;
  } else if (d.opcode() == "activemask" && d.take("b32")) {
    d.emit(report_active_lanes, {d.row(0)});
  } else {
    return false;
  }
  return true;
}

}  // namespace onepass::cuda_sim
