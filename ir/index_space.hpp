// Broadcasting and strides as index arithmetic, so that emitters see only `load` and `store`.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "ir/builder.hpp"
#include "ir/kernel.hpp"

namespace onepass::detail {

/// An array as it lies in memory.
struct Layout {
  Shape shape;
  Shape strides;
};

/// The axes that a launch runs over, less those that all its arrays let it merge.
class IndexSpace {
 public:
  /// The arrays broadcast to `shape`. The first is a result, and elements are taken in its order.
  IndexSpace(const Shape& shape, std::span<const Layout> arrays, bool has_rows);

  [[nodiscard]] Extent extent() const;

  /// Passes a number to the kernel as an argument, so that new sizes need no new code.
  using Argument = std::function<Value(std::int64_t)>;

  /// Writes the indices of one body.
  class Indexer {
   public:
    Indexer(const IndexSpace& space, Builder& builder, Argument argument)
        : space_(space), builder_(builder), argument_(std::move(argument)) {}

    /// The element's position in the order of the launch.
    Value flat();
    Value offset(const Layout& array);

   private:
    Value coordinate(std::size_t axis);

    const IndexSpace& space_;
    Builder& builder_;
    Argument argument_;
    Value flat_;
    std::vector<Value> coordinates_;
  };

 private:
  /// The array's stride along one of the original axes.
  [[nodiscard]] std::int64_t stride(const Layout& array, std::size_t axis) const;

  std::size_t original_rank_;
  Shape extents_;
  /// For each merged axis, the innermost original axis in it.
  std::vector<std::size_t> innermost_;
  bool has_rows_;
};

}  // namespace onepass::detail
