// What a kernel's trace records beside its IR, for messages and for printing.
#pragma once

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
  /// An argument's extent is in a slot. For a shared or local array the slot is 0, and the extent
  /// is fixed.
  std::uint32_t extent_slot;
  std::int64_t fixed_extent;
};

struct PrintFormat {
  std::string text;
  std::vector<DType> types;
};

struct KernelNotes {
  /// A view while it is traced.
  struct View {
    Id memory;
    std::vector<Value> extents;
    std::vector<Value> strides;
    std::size_t first_site;
  };

  /// Adds a view parameter. Its slots are the address, then the extents, then the strides, from
  /// `first_slot` on.
  Value add_argument(Builder& builder, std::size_t number, DType type, std::size_t rank,
                     bool is_writable, std::uint32_t first_slot);

  /// These are about the view whose address is in `slot`, given the slots of a launch.
  [[nodiscard]] const Site& first_site_of(std::uint64_t slot) const;
  [[nodiscard]] Layout layout_of(std::uint64_t slot, std::span<const std::uint64_t> slots) const;
  [[nodiscard]] std::string name_element(std::uint64_t slot, std::int64_t offset,
                                         std::span<const std::uint64_t> slots) const;

  std::vector<View> views;
  std::vector<Site> sites;
  std::vector<PrintFormat> prints;
  /// The variables that were elements, and have been assigned under a name.
  std::vector<Id> named_elements;
};

/// Throws if an element was given a name and assigned to no effect, as if it were a reference.
void check_named_elements(const Function& function, const KernelNotes& notes);

}  // namespace onepass::detail::inline frontend
