#include "runtime/sort/rows.hpp"

namespace onepass::detail::inline runtime {
namespace {

class HostSorter final : public StagesProgram {
 public:
  std::unique_ptr<Outcome> run(const Launch& launch, const Call& call,
                               bool /*in_place*/) const override {
    if (!launch.sorting) internal_error("the launch does not sort");
    const auto address = [&](SortSlot slot) {
      return reinterpret_cast<void*>(call.arguments[static_cast<std::size_t>(slot)]);
    };
    if (launch.sorting->op == Op::order_statistic) {
      select_in_rows(*launch.sorting, address(SortSlot::elements),
                     static_cast<const std::int64_t*>(address(SortSlot::ranks_or_keys)),
                     address(SortSlot::result));
    } else if (launch.sorting->op == Op::sort_by) {
      sort_rows_by(*launch.sorting, address(SortSlot::elements),
                   static_cast<const std::uint8_t*>(address(SortSlot::ranks_or_keys)),
                   address(SortSlot::result));
    } else {
      sort_rows(*launch.sorting, address(SortSlot::elements), address(SortSlot::result));
    }
    return nullptr;
  }
};

}  // namespace

std::shared_ptr<const StagesProgram> host_sorter() { return std::make_shared<HostSorter>(); }

}  // namespace onepass::detail::inline runtime
