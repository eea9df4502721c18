#include "codegen/llvm/transposes.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

namespace onepass::detail::inline codegen {
namespace {

/// Where one field of one lane is held.
struct Position {
  llvm::Value* vector = nullptr;
  int index = 0;
};

class Transposer {
 public:
  Transposer(Simd& b, const Interleaved& memory, bool is_store)
      : b_(b),
        memory_(memory),
        lanes_(static_cast<int>(b.lanes)),
        fields_(static_cast<int>(memory.offsets.size())),
        span_(std::ranges::max(memory.offsets) + 1),
        per_register_(static_cast<int>(b.isa.vector_bits / memory.element->getIntegerBitWidth())),
        alignment_(memory.element->getIntegerBitWidth() / 8),
        positions_(static_cast<std::size_t>(fields_) * lanes_) {
    const bool is_near = memory.step >= -per_register_ && memory.step <= per_register_;
    // Lanes whose stores overlap must write one after the other.
    if (is_near && (!is_store || std::abs(memory.step) >= span_))
      step_ = static_cast<int>(memory.step);
    while (step_ != 0 && window_lanes_ < lanes_ && reach(2 * window_lanes_) <= per_register_)
      window_lanes_ *= 2;
    window_ = static_cast<int>(std::bit_ceil<unsigned>(reach(window_lanes_)));
    register_lanes_ = std::min(lanes_, window_lanes_ * (per_register_ / window_));
  }

  llvm::SmallVector<llvm::Value*> load() {
    for (int first = 0; first < lanes_; first += register_lanes_) load_register(first);
    for (int lanes = 2 * register_lanes_; lanes < lanes_; lanes *= 2) regroup(lanes);
    llvm::SmallVector<llvm::Value*> fields;
    for (int field = 0; field < fields_; ++field)
      fields.push_back(collect(positions_of(field, field + 1, 0, lanes_)));
    return fields;
  }

  void store(llvm::ArrayRef<llvm::Value*> fields) {
    for (int field = 0; field < fields_; ++field) {
      for (int lane = 0; lane < lanes_; ++lane) position(field, lane) = {fields[field], lane};
    }
    // With so few fields, fewer shuffles take them straight to their places.
    const bool is_direct = step_ != 0 && fields_ <= 3;
    for (int lanes = lanes_ / 2; !is_direct && lanes > register_lanes_; lanes /= 2) regroup(lanes);
    if (step_ != 0) return store_in_a_row();
    for (int first = 0; first < lanes_; first += register_lanes_) store_register(first);
  }

 private:
  /// The number of elements from the lowest to the highest of so many lanes.
  [[nodiscard]] int reach(int lanes) const { return std::abs(step_) * (lanes - 1) + span_; }

  /// The lowest element of the lanes from `first` on, counted from that of `first` itself.
  [[nodiscard]] int lowest(int lanes) const { return std::min(0, step_ * (lanes - 1)); }

  Position& position(int field, int lane) { return positions_[field * lanes_ + lane]; }

  std::vector<Position> positions_of(int field, int field_end, int first, int lanes) {
    std::vector<Position> found;
    for (; field < field_end; ++field) {
      for (int lane = first; lane < first + lanes; ++lane) found.push_back(position(field, lane));
    }
    found.resize(std::bit_ceil(found.size()));
    return found;
  }

  llvm::Value* resized(llvm::Value* vector, unsigned length) {
    if (length_of(vector) == length) return vector;
    llvm::SmallVector<int> picks(length, -1);
    std::iota(picks.begin(), picks.begin() + std::min(length, length_of(vector)), 0);
    return b_.CreateShuffleVector(vector, picks);
  }

  /// A vector of the values at these positions, with anything in place of an empty one.
  llvm::Value* collect(std::vector<Position> wanted) {
    for (;;) {
      std::vector<llvm::Value*> sources;
      for (const Position& each : wanted) {
        if (each.vector != nullptr && !llvm::is_contained(sources, each.vector))
          sources.push_back(each.vector);
      }
      llvm::Value* first = sources.at(0);
      llvm::Value* second = sources[sources.size() > 1 ? 1 : 0];
      const unsigned length = std::max(length_of(first), length_of(second));
      llvm::SmallVector<int> picks;
      for (const auto& [vector, index] : wanted)
        picks.push_back(vector == first    ? index
                        : vector == second ? static_cast<int>(length) + index
                                           : -1);
      llvm::Value* merged =
          b_.CreateShuffleVector(resized(first, length), resized(second, length), picks);
      if (sources.size() <= 2) return merged;
      for (int i = 0; i < std::ssize(wanted); ++i) {
        if (picks[i] >= 0) wanted[i] = {merged, i};
      }
    }
  }

  /// Arranges the values in vectors of this many lanes, and as many fields as fill a register.
  void regroup(int lanes) {
    const int together = std::max(1, per_register_ / lanes);
    for (int first = 0; first < lanes_; first += lanes) {
      for (int start = 0; start < fields_; start += together) {
        const int end = std::min(fields_, start + together);
        llvm::Value* vector = collect(positions_of(start, end, first, lanes));
        for (int i = 0; i < (end - start) * lanes; ++i)
          position(start + i / lanes, first + i % lanes) = {vector, i};
      }
    }
  }

  llvm::Value* address(int lane, int offset) {
    return b_.CreateGEP(memory_.element, memory_.address(lane), b_.getInt64(offset));
  }

  [[nodiscard]] llvm::Type* vector_type(int length) const {
    return llvm::FixedVectorType::get(memory_.element, length);
  }

  llvm::Value* mask_of(const std::vector<bool>& bits) {
    llvm::SmallVector<llvm::Constant*> mask;
    for (const bool bit : bits) mask.push_back(b_.getInt1(bit));
    return llvm::ConstantVector::get(mask);
  }

  /// Gives the window of the lanes from `first` on, and where it starts from that lane's address.
  std::pair<llvm::Value*, int> load_window(int first) {
    const int length = reach(window_lanes_);
    int start = lowest(window_lanes_);
    if (length == window_ || (step_ != 0 && reach(lanes_) >= window_)) {
      // The last window moves back, so that it ends with the highest element.
      if (step_ != 0)
        start = std::min(start, lowest(lanes_) + reach(lanes_) - window_ - step_ * first);
      return {b_.CreateAlignedLoad(vector_type(window_), address(first, start), alignment_), start};
    }
    if (!b_.isa.is_avx512) {
      return {resized(b_.CreateAlignedLoad(vector_type(length), address(first, start), alignment_),
                      window_),
              start};
    }
    std::vector<bool> is_read(length, true);
    is_read.resize(window_);
    return {
        b_.CreateMaskedLoad(vector_type(window_), address(first, start), alignment_,
                            mask_of(is_read), llvm::Constant::getNullValue(vector_type(window_))),
        start};
  }

  void load_register(int first) {
    llvm::SmallVector<llvm::Value*> windows;
    std::vector<int> starts;
    for (int lane = first; lane < first + register_lanes_; lane += window_lanes_) {
      const auto [window, start] = load_window(lane);
      windows.push_back(window);
      starts.push_back(start);
    }
    llvm::Value* vector = b_.concatenate(windows);
    for (int lane = 0; lane < register_lanes_; ++lane) {
      const int window = lane / window_lanes_;
      const int index = window * window_ + lane % window_lanes_ * step_ - starts[window];
      for (int field = 0; field < fields_; ++field)
        position(field, first + lane) = {vector, index + memory_.offsets[field]};
    }
  }

  void store_window(llvm::Value* window, const std::vector<bool>& is_written, int first,
                    int start) {
    const auto begin = is_written.begin();
    if (b_.isa.is_avx512 && std::ranges::count(is_written, false) > 0) {
      b_.CreateMaskedStore(window, address(first, start), alignment_, mask_of(is_written));
      return;
    }
    for (auto run = std::ranges::find(is_written, true); run != is_written.end();) {
      const auto end = std::find(run, is_written.end(), false);
      const auto at = static_cast<int>(run - begin);
      b_.CreateAlignedStore(b_.slice(window, at, end - run), address(first, start + at),
                            alignment_);
      run = std::find(end, is_written.end(), true);
    }
  }

  /// Stores a window for each lane.
  void store_register(int first) {
    std::vector<Position> wanted(static_cast<std::size_t>(register_lanes_) * window_);
    std::vector<bool> is_written(window_);
    for (int lane = 0; lane < register_lanes_; ++lane) {
      for (int field = 0; field < fields_; ++field) {
        wanted[lane * window_ + memory_.offsets[field]] = position(field, first + lane);
        is_written[memory_.offsets[field]] = true;
      }
    }
    llvm::Value* vector = collect(wanted);
    for (int lane = 0; lane < register_lanes_; ++lane)
      store_window(b_.slice(vector, lane * window_, window_), is_written, first + lane, 0);
  }

  /// Stores whole registers end to end. Windows would overlap the next lanes' memory, whose loads
  /// would then have to wait.
  void store_in_a_row() {
    const int length =
        std::min(per_register_, static_cast<int>(std::bit_ceil<unsigned>(reach(lanes_))));
    std::vector<Position> row(round_up(reach(lanes_), length));
    for (int lane = 0; lane < lanes_; ++lane) {
      for (int field = 0; field < fields_; ++field)
        row[lane * step_ - lowest(lanes_) + memory_.offsets[field]] = position(field, lane);
    }
    for (int start = 0; start < std::ssize(row); start += length) {
      const std::vector wanted(row.begin() + start, row.begin() + start + length);
      std::vector<bool> is_written(length);
      for (int i = 0; i < length; ++i) is_written[i] = wanted[i].vector != nullptr;
      if (std::ranges::count(is_written, true) > 0)
        store_window(collect(wanted), is_written, 0, lowest(lanes_) + start);
    }
  }

  Simd& b_;
  const Interleaved& memory_;
  const int lanes_;
  const int fields_;
  /// The number of elements from a lane's lowest field to its highest.
  const int span_;
  const int per_register_;
  const llvm::Align alignment_;
  /// 0 if each lane has a window of its own.
  int step_ = 0;
  /// The length of a window, and how many lanes one has, and a register full of them.
  int window_ = 0;
  int window_lanes_ = 1;
  int register_lanes_ = 1;
  std::vector<Position> positions_;
};

}  // namespace

llvm::SmallVector<llvm::Value*> load_interleaved(Simd& b, const Interleaved& memory) {
  return Transposer(b, memory, false).load();
}

void store_interleaved(Simd& b, const Interleaved& memory, llvm::ArrayRef<llvm::Value*> fields) {
  Transposer(b, memory, true).store(fields);
}

}  // namespace onepass::detail::inline codegen
