#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace onepass::detail::inline data::hdf5 {

/// How a file stores text. `escaped` is onepass's own encoding; see format.hpp.
enum class Encoding : std::uint8_t { utf8_or_latin1, latin1, escaped };

/// Bytes that are not UTF-8 are taken as Latin-1, which is what older programs wrote.
std::string as_utf8(std::string_view bytes, Encoding encoding = Encoding::utf8_or_latin1);

}  // namespace onepass::detail::inline data::hdf5
