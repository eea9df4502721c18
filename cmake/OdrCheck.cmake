# The target onepass_odr finds a type that two files of the library define differently. An ordinary
# link keeps one of its constructors or destructors without a word, so only inlining would keep the
# two apart. It needs g++ and -flto, as in the preset odr.
get_property(layers GLOBAL PROPERTY ONEPASS_LAYERS)
set(objects "")
foreach(layer IN LISTS layers)
  list(APPEND objects "$<FILTER:$<TARGET_OBJECTS:${layer}>,EXCLUDE,[.]gch$>")
endforeach()
add_custom_target(onepass_odr COMMAND_EXPAND_LISTS VERBATIM
  COMMAND "${PROJECT_SOURCE_DIR}/scripts/check-odr" "${CMAKE_CXX_COMPILER}" ${objects})
add_dependencies(onepass_odr ${layers})
