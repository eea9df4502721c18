# They reach behind the public names, so they take the layers and not the shared library.
get_property(layers GLOBAL PROPERTY ONEPASS_LAYERS)
set(parsers compressed_csv csv formula npy pickle)
# See harness.cpp. The linker wraps only calls between object files, so the preset has no unity build.
set(allocate_host _ZN7onepass6detail7runtime13allocate_hostEm)
set_property(SOURCE harness.cpp PROPERTY COMPILE_DEFINITIONS ALLOCATE_HOST="${allocate_host}")

if(NOT ONEPASS_LIBFUZZER)
  # Never built, but the linter finds the compile commands.
  list(TRANSFORM parsers APPEND .cpp)
  add_library(parser_harnesses OBJECT EXCLUDE_FROM_ALL harness.cpp ${parsers})
  target_link_libraries(parser_harnesses PRIVATE ${layers})
  set_target_properties(parser_harnesses PROPERTIES UNITY_BUILD OFF)
  return()
endif()

add_library(parser_harness OBJECT harness.cpp)
target_link_libraries(parser_harness PRIVATE ${layers})
add_custom_target(parser_fuzzers)
foreach(parser IN LISTS parsers)
  add_executable(fuzz_${parser} ${parser}.cpp)
  target_link_libraries(fuzz_${parser} PRIVATE parser_harness ${layers})
  target_link_options(fuzz_${parser} PRIVATE -fsanitize=fuzzer
    LINKER:--wrap=${allocate_host},--require-defined=${allocate_host})
  set_target_properties(fuzz_${parser} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
  add_dependencies(parser_fuzzers fuzz_${parser})
endforeach()
