// What a trace records beside its IR: its views, and what messages and printing need.
#pragma once

#include <onepass/view.hpp>
#include <span>
#include <string>
#include <vector>

#include "ir/core/layout.hpp"
#include "ir/kernel/builder.hpp"

namespace onepass::detail::inline frontend {

/// One axis of one memory, for the message of a failed bounds check. A `subscript` carries its
/// site's position in `KernelNotes::sites`, plus 1.
struct Site {
  /// Such as "argument 2".
  std::string memory;
  std::size_t axis;
  std::size_t rank;
  /// The slot of the extent, or 0 if that is fixed.
  std::uint32_t extent_slot;
  std::int64_t fixed_extent;
};

struct PrintFormat {
  std::string text;
  std::vector<DType> types;
};

/// The slots of a view parameter: the address, the extents, and the strides. Those count in the
/// element's units, and include its axes. A compound's fields follow, each with its own address.
struct ViewSlots {
  /// Its place among the kernel's arguments, counted from 1.
  std::size_t number;
  ElementType element;
  std::size_t rank;
  std::uint32_t address;

  [[nodiscard]] bool is_compound() const { return !element.axes.empty(); }
  [[nodiscard]] std::size_t axes() const { return rank + element.axes.size(); }
  [[nodiscard]] std::uint32_t extent(std::size_t axis) const { return address + 1 + axis; }
  [[nodiscard]] std::uint32_t stride(std::size_t axis) const { return extent(axes() + axis); }
  [[nodiscard]] std::uint32_t field(std::size_t i) const {
    return is_compound() ? stride(axes()) + i : address;
  }
  [[nodiscard]] std::uint32_t end() const {
    return stride(axes()) + (is_compound() ? element.fields.size() : 0);
  }

  /// How many numbers of the field's type make one unit.
  [[nodiscard]] std::int64_t scale(std::size_t field) const {
    return size_of(element.unit) / size_of(element.fields[field].type);
  }
  /// Fills in the fields' addresses from the other slots.
  void locate_fields(std::span<std::uint64_t> slots) const;
};

/// A slot's value for which the code is specialised, if a launch has it.
struct LikelyValue {
  std::uint32_t slot;
  std::int64_t value;
  /// Whether `source` and `warm_up` assume it.
  bool is_usual = true;
};

/// A shared array whose extents the launch decides. The host computes them into these slots.
struct SizedAtLaunch {
  std::string name;
  std::vector<std::uint32_t> extent_slots;
  std::uint32_t length_slot;
};

struct KernelNotes {
  /// A view while it is traced.
  struct View {
    /// Each field is a memory of its own, indexed by an element's offset times the scale.
    struct Field {
      Value memory;
      std::int64_t scale = 1;
    };
    std::vector<Field> fields;
    std::vector<Value> extents{};
    std::vector<Value> strides{};
    std::size_t first_site = 0;
    /// The offset of the first element, unless that is 0.
    Value start{};
  };

  /// Adds a view parameter in the next slots, and gives the value that stands for it.
  Value add_argument(Builder& builder, std::size_t number, const ElementType& element,
                     std::size_t rank, bool is_writable);
  View& view_of(Value handle);

  /// These are about the view or field whose address is in `slot`, given the slots of a launch.
  [[nodiscard]] const ViewSlots& argument_of(std::uint64_t slot) const;
  [[nodiscard]] Layout layout_of(std::uint64_t slot, std::span<const std::uint64_t> slots) const;
  [[nodiscard]] std::string name_element(std::uint64_t slot, std::int64_t offset,
                                         std::span<const std::uint64_t> slots) const;

  std::vector<View> views;
  std::vector<Site> sites;
  std::vector<PrintFormat> prints;
  /// The variables that were elements, and have been assigned under a name. Each comes after the
  /// offset of its element, which the fields of a compound share.
  std::vector<std::pair<Id, Id>> named_elements;

  std::uint32_t slot_count = 0;
  std::vector<ViewSlots> arguments;
  std::vector<LikelyValue> likely_values;
  std::vector<SizedAtLaunch> sized_at_launch;
  /// Whether the writable views are cut into a part for each thread, so that no update is atomic.
  bool has_private_rows = false;
};

/// Throws if an element was given a name and assigned to no effect, as if it were a reference.
void check_named_elements(const Function& function, const KernelNotes& notes);

}  // namespace onepass::detail::inline frontend
