cmake_minimum_required(VERSION 3.25)

# Compiles SOURCE with the macro CASE_<CASE>, and wants one short error that has TEXT.
# With LINES, the text must come within so many.
string(REPLACE "|" ";" include_flags "${INCLUDES}")
list(REMOVE_ITEM include_flags "")
list(TRANSFORM include_flags PREPEND -I)
execute_process(
  COMMAND "${CMAKE_COMMAND}" -E env LC_ALL=C
    "${COMPILER}" -std=c++20 -fsyntax-only ${include_flags} ${OPTIONS} -DCASE_${CASE} -x c++ "${SOURCE}"
  ERROR_VARIABLE output)

string(REGEX MATCHALL "error: " errors "${output}")
list(LENGTH errors error_count)
string(FIND "${output}" "${TEXT}" position)
string(LENGTH "${output}" length)
if(LINES AND position GREATER -1)
  string(SUBSTRING "${output}" 0 ${position} before)
  string(REGEX REPLACE "[^\n]" "" line_ends "${before}")
  string(LENGTH "${line_ends}" lines_before)
  if(NOT lines_before LESS LINES)
    message(FATAL_ERROR "Wanted \"${TEXT}\" within ${LINES} lines, but the compiler said:\n${output}")
  endif()
endif()
if(NOT error_count EQUAL 1 OR position EQUAL -1 OR length GREATER 5000)
  message(FATAL_ERROR "Wanted one short error with \"${TEXT}\", but the compiler said:\n${output}")
endif()
