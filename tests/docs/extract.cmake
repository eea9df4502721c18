cmake_minimum_required(VERSION 3.25)

# Turns each ```cpp block of PAGES into a test case in OUTPUT. A block is a whole program with
# `int main()`, or else statements. It runs in an empty folder, unless it needs HDF5 or NPZ and
# that is off. Errors point to the page and its line.

set(includes [[
#include <complex>
#include <cstdint>
#include <iostream>
#include <onepass/onepass.hpp>
#include <vector>

#include "support/folder.hpp"
#include "support/test.hpp"
]])
set(cases "")
set(count 0)

function(count_lines text result)
  string(REGEX MATCHALL "\n" breaks "${text}")
  list(LENGTH breaks lines)
  set(${result} ${lines} PARENT_SCOPE)
endfunction()

foreach(page IN LISTS PAGES)
  file(READ "${page}" text)
  cmake_path(GET page FILENAME name)
  set(line 1)
  while(text MATCHES "```cpp\n")
    string(FIND "${text}" "```cpp\n" start)
    math(EXPR start "${start} + 7")
    string(SUBSTRING "${text}" 0 ${start} before)
    string(SUBSTRING "${text}" ${start} -1 text)
    string(FIND "${text}" "```" length)
    string(SUBSTRING "${text}" 0 ${length} code)
    count_lines("${before}" lines)
    math(EXPR line "${line} + ${lines}")
    math(EXPR count "${count} + 1")

    # Headers cannot be included inside a namespace.
    string(REGEX MATCHALL "#include <[^>\n]*>" headers "${code}")
    foreach(header IN LISTS headers)
      string(REPLACE "${header}" "" code "${code}")
      string(APPEND includes "${header}\n")
    endforeach()

    set(location "\n#line ${line} \"${page}\"\n")
    if(code MATCHES "int main\\(\\)")
      # Only the real main may leave its return out.
      if(NOT code MATCHES "return [^;]*;[ \n]*}[ \n]*$")
        string(REGEX REPLACE "}[ \n]*$" "return 0; }\n" code "${code}")
      endif()
      set(program "${location}${code}")
    else()
      set(program "int main() { using namespace onepass;${location}${code}return 0; }\n")
    endif()
    set(skip false)
    if((NOT HDF5 AND code MATCHES "_hdf5\\(") OR (NOT NPZ AND code MATCHES "_npz\\("))
      set(skip true)
    endif()
    string(APPEND cases "\nnamespace block_${count} {\n${program}"
      "TEST_CASE(\"${name}:${line}\" * doctest::skip(${skip})) {\n"
      "const onepass::test::EmptyFolder folder; CHECK(main() == 0); }\n}\n")
  endwhile()
endforeach()

file(WRITE "${OUTPUT}" "${includes}${cases}")
