#include "data/formats/csv/encoding.hpp"

#include <algorithm>

#include "ir/core/types.hpp"

namespace onepass::detail::inline data::csv {

std::string not_utf8(std::string_view bytes) {
  const std::size_t wrong = utf8_length(bytes);
  return fmt::format(
      "{:?} is not UTF-8; name the file's encoding in CsvOptions, as in "
      "{{.encoding = \"windows-1252\"}}",
      bytes.substr(wrong - std::min<std::size_t>(wrong, 40), 60));
}

}  // namespace onepass::detail::inline data::csv
