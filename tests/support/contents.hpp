#pragma once

#include <fstream>
#include <sstream>
#include <string>

namespace onepass::test {

inline std::string contents(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

}  // namespace onepass::test
