// Serialises the messages between ranks, and spilled rows. Values go as raw bytes, since all
// ranks run the same program on the same kind of machine.
#pragma once

#include <string>
#include <string_view>

#include "data/table/host_columns.hpp"
#include "ir/core/types.hpp"

namespace onepass::detail::inline data::datasets {

template <class T>
  requires std::is_trivially_copyable_v<T>
void put(std::string& message, const T& value) {
  message.append(reinterpret_cast<const char*>(&value), sizeof value);
}

inline void put_text(std::string& message, std::string_view text) {
  put(message, text.size());
  message += text;
}

/// Takes values in the order in which they were put.
class MessageReader {
 public:
  explicit MessageReader(std::string_view message) : rest_(message) {}

  [[nodiscard]] bool is_done() const { return rest_.empty(); }

  template <class T>
  T take() {
    T value{};
    take_bytes(sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
    return value;
  }

  std::string_view take_text() { return take_bytes(take<std::size_t>()); }

 private:
  std::string_view take_bytes(std::size_t count) {
    if (count > rest_.size()) internal_error("a message between ranks is too short");
    const std::string_view bytes = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return bytes;
  }

  std::string_view rest_;
};

void put_column(std::string& message, const HostColumn& column);
HostColumn take_column(MessageReader& reader);

}  // namespace onepass::detail::inline data::datasets
