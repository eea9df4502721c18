#pragma once

#include <functional>
#include <memory>
#include <onepass/array.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace onepass {

namespace detail::inline data {
struct TableAccess;
}  // namespace detail::inline data

/// A column of UTF-8 text. Each distinct text is kept once, and each row has its number, so work on
/// it fuses like any other. Like an array, it is a value that is cheap to copy.
class ONEPASS_API Text {
 public:
  /// No rows.
  Text() : Text(std::vector<std::string>()) {}
  explicit Text(const std::vector<std::string>& rows);
  Text(std::initializer_list<std::string> rows) : Text(std::vector(rows)) {}

  [[nodiscard]] std::int64_t size() const { return codes_.size(); }
  /// A negative row counts from the end.
  [[nodiscard]] std::string at(std::int64_t row) const;
  [[nodiscard]] std::vector<std::string> to_vector() const;

  /// For each row, the index of its text in `dictionary()`, which may also hold texts that no row
  /// has.
  [[nodiscard]] Array<std::int32_t> codes() const { return codes_; }
  [[nodiscard]] const std::vector<std::string>& dictionary() const& { return *dictionary_; }
  [[nodiscard]] std::vector<std::string> dictionary() const&& { return *dictionary_; }

  /// Calls `f` once for each text that some row has. It gives an `Array` if `f` gives numbers, and
  /// a `Text` if `f` gives strings.
  template <class F>
  [[nodiscard]] auto map(F&& f) const {
    using Result = std::remove_cvref_t<std::invoke_result_t<F&, const std::string&>>;
    static_assert(detail::Number<Result> || std::is_constructible_v<std::string, Result>,
                  "onepass: the function given to map must return a number or a string");
    using Value = std::conditional_t<detail::Number<Result>, Result, std::string>;
    std::vector<Value> results(dictionary_->size());
    const std::vector<std::int64_t> used = used_codes();
    for (const std::int64_t code : used)
      results[code] = Value(std::invoke(f, (*dictionary_)[code]));
    if constexpr (detail::Number<Result>) {
      return Array<Result>(looked_up(Array<Result>(results)));
    } else {
      return renamed(results);
    }
  }

  /// For each row, whether it has this text.
  [[nodiscard]] Array<bool> operator==(std::string_view text) const;
  [[nodiscard]] Array<bool> operator!=(std::string_view text) const;
  // C++ generates the reversed operators only for an `operator==` that returns bool.
  [[nodiscard]] friend Array<bool> operator==(std::string_view a, const Text& b) { return b == a; }
  [[nodiscard]] friend Array<bool> operator!=(std::string_view a, const Text& b) { return b != a; }

 private:
  friend struct detail::TableAccess;
  using Dictionary = std::shared_ptr<const std::vector<std::string>>;

  Text(Array<std::int32_t> codes, Dictionary dictionary)
      : codes_(std::move(codes)), dictionary_(std::move(dictionary)) {}

  [[nodiscard]] std::vector<std::int64_t> used_codes() const;
  [[nodiscard]] detail::NodePtr looked_up(const detail::ArrayBase& by_code) const;
  [[nodiscard]] Text renamed(const std::vector<std::string>& by_code) const;

  Array<std::int32_t> codes_;
  Dictionary dictionary_;
};

}  // namespace onepass
