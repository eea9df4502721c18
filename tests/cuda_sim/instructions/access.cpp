// Loads, stores and atomics, and the checks on every one.
#include <algorithm>
#include <cstring>

#include "fault.hpp"
#include "instructions/decoder.hpp"

namespace onepass::cuda_sim {
namespace {

constexpr Word sector_size = 32;

template <class T>
T read_as(const std::uint8_t* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

template <class T>
void write_as(std::uint8_t* bytes, T value) {
  std::memcpy(bytes, &value, sizeof value);
}

void check_alignment(Word address, std::size_t size) {
  if ((address & (size - 1)) != 0) {
    fail(Status::misaligned_address, "misaligned access of {} bytes at {:#x}", size, address);
  }
}

enum class Direction { load, store };

// One instruction's access by a warp, to elements as wide as T.
template <class T, Direction direction>
class Access {
 public:
  Access(Warp& warp, const Instruction& instruction)
      : warp_(warp),
        instruction_(instruction),
        size_(sizeof(T) * instruction.elements),
        allocation_(warp.recent_allocations[instruction.line % warp.recent_allocations.size()]) {}
  Access(const Access&) = delete;
  Access& operator=(const Access&) = delete;

  ~Access() {
    Counters& counters = warp_.launch.counters;
    (is_load ? counters.global_bytes_loaded : counters.global_bytes_stored) += global_bytes_;
    (is_load ? counters.load_sectors : counters.store_sectors) += sector_count_;
  }

  std::uint8_t* of_lane(int lane) {
    warp_.lane = lane;
    return at(warp_.row(instruction_.address)[lane] + instruction_.offset);
  }

  std::uint8_t* at(Word address) {
    // Shared addresses may be computed in 32 bits, which leaves the rest of a register undefined.
    if (instruction_.space == Space::shared) address = static_cast<std::uint32_t>(address);
    check_alignment(address, size_);
    switch (space_of(address)) {
      case Space::shared:
        return is_load ? warp_.shared.read(address, size_, warp_.thread(), instruction_.atomic)
                       : warp_.shared.write(address, size_, warp_.thread(), instruction_.atomic);
      case Space::local: return local(address - window_of(Space::local));
      case Space::param: return parameter(address - window_of(Space::param));
      default: return global(address);
    }
  }

  // Checks the address alone, and leaves no trace.
  const std::uint8_t* peek(Word address) {
    if (instruction_.space == Space::shared) address = static_cast<std::uint32_t>(address);
    check_alignment(address, size_);
    if (space_of(address) == Space::shared) return warp_.shared.peek(address, size_);
    find_allocation(address);
    return allocation_->bytes + (address - allocation_->address);
  }

 private:
  using Marks = std::make_unsigned_t<T>;
  static constexpr bool is_load = direction == Direction::load;

  static constexpr Marks on_every_byte(unsigned mark) {
    return static_cast<Marks>(Word{0x0101'0101'0101'0101} * mark);
  }

  Space space_of(Word address) const {
    const Space space = address < window_of(Space::generic)
                            ? static_cast<Space>(address >> window_bits)
                            : Space::global;
    const Space named = instruction_.space;
    // The arguments of calls are kept in the frame.
    if (space == named || named == Space::generic ||
        (named == Space::param && space == Space::local)) {
      return space;
    }
    fail(Status::illegal_address, "{:#x} is out of range of the space that is named", address);
  }

  std::uint8_t* parameter(Word offset) const {
    if (!is_load) fail(Status::illegal_address, "store to a kernel parameter");
    if (offset + size_ > warp_.launch.parameters.size()) {
      fail(Status::illegal_address, "out of range in the parameters: offset {}", offset);
    }
    return &warp_.launch.parameters[offset];
  }

  std::uint8_t* local(Word offset) const {
    const std::size_t frame_size = warp_.launch.kernel->frame_size;
    if (offset + size_ > frame_size) {
      fail(Status::illegal_address, "out of range in local memory: offset {}", offset);
    }
    const std::size_t first = warp_.lane * frame_size + offset;
    std::uint8_t* written = &warp_.frames_written[first];
    if (!is_load) std::memset(written, 1, size_);
    if (instruction_.space != Space::param) {
      ++warp_.launch.counters.local_accesses;
      if (is_load && std::memchr(written, 0, size_) != nullptr) {
        fail(Status::launch_failed, "read of unwritten local memory at offset {}", offset);
      }
    }
    return &warp_.frames[first];
  }

  std::uint8_t* global(Word address) {
    if (allocation_ == nullptr || address - allocation_->address >= (allocation_->size & -size_)) {
      find_allocation(address);
    }
    if (instruction_.is_update && !is_load) count_atomic();
    const std::size_t offset = address - allocation_->address;
    std::uint8_t* marks = allocation_->marks_in_launch(offset, warp_.launch.number);
    for (std::size_t i = 0; i < size_; i += sizeof(T)) {
      write_as(marks + i, updated(read_as<Marks>(marks + i), offset));
    }
    count(address / sector_size);
    return allocation_->bytes + offset;
  }

  void count_atomic() const {
    ++warp_.launch.counters.global_atomics;
    constexpr std::uint64_t most_on_host = 10'000;
    if (allocation_->kind == Allocation::Kind::pinned && ++warp_.launch.host_atomics > most_on_host)
      fail(Status::launch_timeout,
           "so many atomics on host memory, each across the bus, take too long");
  }

  void find_allocation(Word address) {
    allocation_ = &warp_.launch.memory.use(address, size_);
    if (allocation_->kind != Allocation::Kind::pinned &&
        allocation_->device != warp_.launch.device) {
      fail(Status::illegal_address, "{:#x} is memory of device {}", address, allocation_->device);
    }
  }

  Marks updated(Marks marks, std::size_t offset) const {
    constexpr Marks written = on_every_byte(Allocation::written);
    constexpr Marks stored = on_every_byte(Allocation::stored_by_launch);
    constexpr Marks read_only = on_every_byte(Allocation::read_only_in_launch);
    if (is_load && (marks & written) != written) {
      fail(Status::launch_failed,
           "read of unwritten global memory at offset {} of a {}-byte allocation", Word{offset},
           allocation_->size);
    }
    if (!is_load) marks |= written | stored;
    if (instruction_.read_only) marks |= read_only;
    static_assert(Allocation::read_only_in_launch == Allocation::stored_by_launch << 1);
    if ((marks & stored & marks >> 1) != 0) {
      fail(Status::launch_failed, "the launch both stores to offset {} and reads it with .nc",
           Word{offset});
    }
    return marks;
  }

  void count(Word sector) {
    global_bytes_ += size_;
    for (std::size_t i = sector_count_; i > 0; --i) {
      if (sectors_[i - 1] == sector) return;
    }
    sectors_[sector_count_++] = sector;
    if (is_load) warp_.sectors_of_block.insert(sector);
  }

  Warp& warp_;
  const Instruction& instruction_;
  std::size_t size_;
  Allocation*& allocation_;
  std::size_t global_bytes_ = 0;
  std::size_t sector_count_ = 0;
  std::array<Word, warp_size> sectors_;
};

// Where the order of lanes decides the result, it must not always be the same.
template <class Visit>
void for_each_lane_rotated(const Warp& warp, Lanes lanes, Visit visit) {
  const int first = warp.first_lane;
  for_each_lane(std::rotr(lanes, first), [&](int lane) { visit((lane + first) % warp_size); });
}

template <class T>
void unpack(const std::uint8_t* bytes, Warp& warp, const Instruction& instruction, int lane) {
  for (unsigned i = 0; i < instruction.elements; ++i) {
    warp.row(instruction.operands[i])[lane] = to_word(read_as<T>(bytes + i * sizeof(T)));
  }
}

template <class T>
void load(Warp& warp, const Instruction& instruction, Lanes lanes) {
  Access<T, Direction::load> access(warp, instruction);
  warp.polled |= instruction.atomic;
  const bool is_kernel_parameter =
      instruction.address < 0 &&
      warp.row(instruction.address)[0] >> window_bits == Word(Space::param);
  const std::uint8_t* bytes = nullptr;
  for_each_lane(lanes, [&](int lane) {
    if (!is_kernel_parameter || bytes == nullptr) bytes = access.of_lane(lane);
    unpack<T>(bytes, warp, instruction, lane);
  });
}

// The padding may be unwritten, or lie beyond the variable, so only the other bytes are read.
template <class T>
void load_around_padding(Warp& warp, const Instruction& instruction, Lanes lanes) {
  Instruction one_byte = instruction;
  one_byte.elements = 1;
  Access<std::uint8_t, Direction::load> access(warp, one_byte);
  for_each_lane(lanes, [&](int lane) {
    warp.lane = lane;
    const Word address = warp.row(instruction.address)[lane] + instruction.offset;
    const std::size_t size = sizeof(T) * instruction.elements;
    check_alignment(address, size);
    std::array<std::uint8_t, 4 * sizeof(T)> bytes{};
    for (std::size_t i = 0; i < size; ++i) {
      bytes[i] = (instruction.used_bytes >> i & 1) != 0 ? *access.at(address + i) : poison;
    }
    unpack<T>(bytes.data(), warp, instruction, lane);
  });
}

template <class T>
void store(Warp& warp, const Instruction& instruction, Lanes lanes) {
  Access<T, Direction::store> access(warp, instruction);
  for_each_lane_rotated(warp, lanes, [&](int lane) {
    std::uint8_t* bytes = access.of_lane(lane);
    for (unsigned i = 0; i < instruction.elements; ++i) {
      write_as(bytes + i * sizeof(T), from_word<T>(warp.row(instruction.operands[i])[lane]));
    }
  });
}

// Computes the new contents from the old and the two source operands.
using Update = Word (*)(Word old, Word b, Word c);

template <class Bits>
void apply_atomically(Warp& warp, const Instruction& instruction, Lanes lanes, Update update) {
  Access<Bits, Direction::load> reading(warp, instruction);
  Access<Bits, Direction::store> writing(warp, instruction);
  warp.polled = true;
  for_each_lane_rotated(warp, lanes, [&](int lane) {
    const auto at = [&](int index) -> Word& { return warp.row(instruction.operands[index])[lane]; };
    const Word old = read_as<Bits>(reading.of_lane(lane));
    write_as(writing.of_lane(lane), static_cast<Bits>(update(old, at(1), at(2))));
    at(0) = old;
    warp.shared.pass_atomic(warp.thread(),
                            warp.row(instruction.address)[lane] + instruction.offset);
  });
}

// Atomics on bytes are made of `cas` and `or` on the word around them, whose other bytes may be
// unwritten or in use. So those two count as accesses to the bytes that they change.
template <class Bits>
void apply_to_changed_bytes(Warp& warp, const Instruction& instruction, Lanes lanes,
                            Update update) {
  Access<Bits, Direction::load> word(warp, instruction);
  Access<std::uint8_t, Direction::load> reading(warp, instruction);
  Access<std::uint8_t, Direction::store> writing(warp, instruction);
  warp.polled = true;
  for_each_lane_rotated(warp, lanes, [&](int lane) {
    const auto at = [&](int index) -> Word& { return warp.row(instruction.operands[index])[lane]; };
    warp.lane = lane;
    const Word address = warp.row(instruction.address)[lane] + instruction.offset;
    const Word old = read_as<Bits>(word.peek(address));
    const Word changes = old ^ update(old, at(1), at(2));
    for (std::size_t i = 0; i < sizeof(Bits); ++i) {
      const auto change = static_cast<std::uint8_t>(changes >> 8 * i);
      if (change == 0) continue;
      const std::uint8_t byte = *reading.at(address + i);
      *writing.at(address + i) = byte ^ change;
    }
    at(0) = old;
    warp.shared.pass_atomic(warp.thread(), address);
  });
}

template <class T, bool may_be_on_bytes = false, class Function>
Handler atomic(Function /*lambda*/) {
  using Bits = std::conditional_t<sizeof(T) == 2, std::uint16_t,
                                  std::conditional_t<sizeof(T) == 4, std::uint32_t, Word>>;
  return [](Warp& warp, const Instruction& instruction, Lanes lanes) {
    constexpr auto apply =
        may_be_on_bytes && sizeof(T) == 4 ? apply_to_changed_bytes<Bits> : apply_atomically<Bits>;
    apply(warp, instruction, lanes, [](Word old, Word b, Word c) {
      return to_word(Function{}(from_word<T>(old), from_word<T>(b), from_word<T>(c)));
    });
  };
}

template <class T>
Handler take_integer_atomic(Decoder& d) {
  if (d.take("add")) return atomic<T>([](T a, T b, T) { return to_word(a) + to_word(b); });
  if (d.take("min")) return atomic<T>([](T a, T b, T) { return std::min(a, b); });
  if (d.take("max")) return atomic<T>([](T a, T b, T) { return std::max(a, b); });
  if (d.take("and")) return atomic<T>([](T a, T b, T) { return a & b; });
  if (d.take("or")) return atomic<T, true>([](T a, T b, T) { return a | b; });
  if (d.take("xor")) return atomic<T>([](T a, T b, T) { return a ^ b; });
  if (d.take("inc")) return atomic<T>([](T a, T b, T) { return a >= b ? 0 : a + 1; });
  if (d.take("dec")) return atomic<T>([](T a, T b, T) { return a == 0 || a > b ? b : a - 1; });
  if (d.take("exch")) return atomic<T>([](T, T b, T) { return b; });
  if (d.take("cas")) return atomic<T, true>([](T a, T b, T c) { return a == b ? c : a; });
  d.refuse();
}

Handler take_real_atomic(Decoder& d, Type type, Space space) {
  if (!d.take("add")) d.refuse();
  if (type.bits == 64) return atomic<double>([](double a, double b, double) { return a + b; });
  if (space == Space::shared) return atomic<float>([](float a, float b, float) { return a + b; });
  return atomic<float>([](float a, float b, float) {
    return flush_subnormal(flush_subnormal(a) + flush_subnormal(b));
  });
}

Space take_space(Decoder& d) {
  if (d.take("global") || d.take("const")) return Space::global;
  if (d.take("shared")) return Space::shared;
  if (d.take("local")) return Space::local;
  return d.take("param") ? Space::param : Space::generic;
}

// Memory here is sequentially consistent, so an ordering only says that the access may race.
bool take_ordering(Decoder& d) {
  d.take_any({"cta", "gpu", "sys", "gl"});
  return !d.take_any({"volatile", "relaxed", "acquire", "release", "acq_rel", "sc"}).empty();
}

Instruction& emit_access(Decoder& d, Handler handler, Space space, ptx::Operand address) {
  const Word offset = std::exchange(address.value, 0);
  const Row base = d.row(address);
  Instruction& instruction = d.emit(handler);
  instruction.space = space;
  instruction.address = base;
  instruction.offset = offset;
  instruction.atomic = take_ordering(d);
  return instruction;
}

void decode_transfer(Decoder& d, bool is_load) {
  Type type = d.take_type();
  if (type.kind == 'f' || !is_load) type.kind = 'b';
  Handler handler = nullptr;
  d.with_integer_or_byte(type, [&]<class T>(T) {
    const Handler loader = d.used_bytes() != 0 ? load_around_padding<T> : load<T>;
    handler = is_load ? loader : store<std::make_unsigned_t<T>>;
  });
  d.take_any({"ca", "cg", "cs", "lu", "cv", "wb", "wt"});  // Hints to the caches.
  const ptx::Operand& value = d.operand(is_load ? 0 : 1);
  const std::vector<ptx::Operand> values = value.items.empty() ? std::vector{value} : value.items;
  if (values.size() > 4 || (values.size() > 1 && !d.take(values.size() == 2 ? "v2" : "v4"))) {
    d.refuse();
  }
  decltype(Instruction::operands) operands{};
  std::ranges::transform(values, operands.begin(), [&](const auto& item) { return d.row(item); });
  Instruction& instruction = emit_access(d, handler, take_space(d), d.operand(is_load ? 1 : 0));
  instruction.operands = operands;
  instruction.elements = values.size();
  instruction.used_bytes = d.used_bytes();
  instruction.read_only = is_load && d.take("nc");
}

void decode_atomic(Decoder& d, bool has_result) {
  const Type type = d.take_type();
  const Space space = take_space(d);
  Handler handler = nullptr;
  if (type.kind == 'f') {
    handler = take_real_atomic(d, type, space);
  } else {
    d.with_integer(type, [&]<class T>(T) { handler = take_integer_atomic<T>(d); });
  }
  const std::size_t address = has_result ? 1 : 0;
  const decltype(Instruction::operands) operands{has_result ? d.row(0) : rows::discard,
                                                 d.row(address + 1), d.row(d.operand_count() - 1)};
  Instruction& instruction = emit_access(d, handler, space, d.operand(address));
  instruction.operands = operands;
  instruction.atomic = instruction.is_update = true;
}

void fence(Warp& warp, const Instruction& /*instruction*/, Lanes lanes) {
  for_each_lane(lanes, [&](int lane) { warp.shared.pass_fence(warp.index * warp_size + lane); });
}

template <class T>
Word load_one(Warp& warp, Word address) {
  const Instruction generic;
  return read_as<T>(Access<T, Direction::load>(warp, generic).at(address));
}

}  // namespace

bool decode_access(Decoder& d) {
  const std::string_view op = d.opcode();
  if (op == "ld" || op == "st") {
    decode_transfer(d, op == "ld");
  } else if (op == "atom" || op == "red") {
    decode_atomic(d, op == "atom");
  } else if (op == "membar" || op == "fence") {
    take_ordering(d);
    d.emit(fence);
  } else if (op == "cvta" && d.take("u64")) {
    d.take("to");
    take_space(d);
    d.compute([](Word address) { return address; });
  } else {
    return false;
  }
  return true;
}

Word load_generic(Warp& warp, Word address, std::size_t size) {
  if (size == 1) return load_one<std::uint8_t>(warp, address);
  return size == 4 ? load_one<std::uint32_t>(warp, address) : load_one<Word>(warp, address);
}

void store_generic(Warp& warp, Word address, std::uint32_t value) {
  const Instruction generic;
  write_as(Access<std::uint32_t, Direction::store>(warp, generic).at(address), value);
}

}  // namespace onepass::cuda_sim
