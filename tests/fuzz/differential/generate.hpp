// Programs that nobody would write by hand. Making one runs nothing of the library's compiler.
#pragma once

#include "dice.hpp"

namespace onepass::fuzz {

/// What a program is about. Most seeds are `general`.
enum class Theme : std::uint8_t {
  general,
  extremes,
  signs,
  updates,
  borrowed,
  nests,
  writes,
  loops,
  stencils,
  warps,
  halves,
  routines,
  records,
  rows
};
inline constexpr std::array<std::string_view, 14> theme_names{
    "general", "extremes", "signs", "updates", "borrowed", "nests",   "writes",
    "loops",   "stencils", "warps", "halves",  "routines", "records", "rows"};

Theme theme_of(std::uint64_t seed);
Program generate(std::uint64_t seed);

/// These fill in the variables that `code` lacks, and a body of about `size` statements.
void generate_function(Dice& dice, Code& code, int size);
void generate_kernel(Dice& dice, Code& code, int size, bool has_blocks, bool has_warps);
void generate_rows(Dice& dice, Code& code, int size);
/// One statement, for two arguments of 8 or 16 bits.
void generate_narrow_function(Dice& dice, Code& code);

}  // namespace onepass::fuzz
