// printf in a kernel.
#include <cstdio>

#include "fault.hpp"
#include "instructions/decoder.hpp"

namespace onepass::cuda_sim {
namespace {

template <class T>
std::string format_one(const std::string& specification, T value) {
  std::string text(std::snprintf(nullptr, 0, specification.c_str(), value), '\0');
  std::snprintf(text.data(), text.size() + 1, specification.c_str(), value);
  return text;
}

// One thread's call. Its arguments lie one after another, each aligned to its size.
class Formatter {
 public:
  Formatter(Warp& warp, Word arguments) : warp_(warp), next_argument_(arguments) {}

  std::string format(Word format_address) {
    const std::string pattern = string_at(format_address);
    std::string text;
    for (std::size_t i = 0; i < pattern.size(); ++i) {
      if (pattern[i] != '%') {
        text += pattern[i];
        continue;
      }
      const std::size_t end = pattern.find_first_not_of("-+ #.0123456789hl", i + 1);
      if (end == std::string::npos) fail(Status::launch_failed, "printf's format ends in '%'");
      text += convert(pattern.substr(i, end + 1 - i));
      i = end;
    }
    return text;
  }

  std::uint32_t arguments_read() const { return arguments_read_; }

 private:
  std::string string_at(Word address) {
    std::string text;
    while (const Word character = load_generic(warp_, address++, 1)) {
      text += static_cast<char>(character);
    }
    return text;
  }

  template <class T>
  T argument() {
    const Word address = (next_argument_ + sizeof(T) - 1) / sizeof(T) * sizeof(T);
    next_argument_ = address + sizeof(T);
    ++arguments_read_;
    return from_word<T>(load_generic(warp_, address, sizeof(T)));
  }

  std::string convert(const std::string& specification) {
    const auto is_any = [&](std::string_view conversions) {
      return conversions.find(specification.back()) != std::string_view::npos;
    };
    if (is_any("%")) return "%";
    if (is_any("s")) return format_one(specification, string_at(argument<Word>()).c_str());
    if (is_any("p")) return fmt::format("{:#x}", argument<Word>());
    if (is_any("aAeEfFgG")) return format_one(specification, argument<double>());
    if (!is_any("cdiouxX")) fail(Status::launch_failed, "printf cannot print {}", specification);
    return specification.find('l') != std::string::npos
               ? format_one(specification, argument<long long>())
               : format_one(specification, argument<int>());
  }

  Warp& warp_;
  Word next_argument_;
  std::uint32_t arguments_read_ = 0;
};

}  // namespace

void print(Warp& warp, const Instruction& instruction, Lanes lanes) {
  for_each_lane(lanes, [&](int lane) {
    const auto address = [&](int index) { return warp.row(instruction.operands[index])[lane]; };
    warp.lane = lane;
    Formatter formatter(warp, load_generic(warp, address(2), sizeof(Word)));
    warp.launch.printed += formatter.format(load_generic(warp, address(1), sizeof(Word)));
    store_generic(warp, address(0), formatter.arguments_read());
  });
}

}  // namespace onepass::cuda_sim
