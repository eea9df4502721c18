add_library(example_command_line OBJECT command_line.cpp)
target_link_libraries(example_command_line PUBLIC onepass::onepass)

# onepass_example(<name> <arguments that make it small>...)
function(onepass_example name)
  add_executable(example_${name} ${name}.cpp)
  target_link_libraries(example_${name} PRIVATE example_command_line)
  set_target_properties(example_${name} PROPERTIES OUTPUT_NAME ${name})
endfunction()

onepass_example(counters --rows 100)
