# Finds a type that two files of the library define differently. An ordinary link keeps one of its
# constructors or destructors without a word, so only inlining would keep the two apart.
#
# Each object file also carries g++'s intermediate code, which scripts/check-odr compares. The library
# itself is linked from the machine code, as usual.
get_property(layers GLOBAL PROPERTY ONEPASS_LAYERS)
set(objects "")
foreach(layer IN LISTS layers)
  target_compile_options(${layer} PRIVATE -flto -ffat-lto-objects)
  target_link_options(${layer} INTERFACE -fno-lto)
  list(APPEND objects "$<FILTER:$<TARGET_OBJECTS:${layer}>,EXCLUDE,[.]gch$>")
endforeach()
add_custom_command(TARGET onepass PRE_LINK COMMAND_EXPAND_LISTS VERBATIM
  COMMAND "${PROJECT_SOURCE_DIR}/scripts/check-odr" "${CMAKE_CXX_COMPILER}" ${objects})
