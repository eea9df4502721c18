# onepass_layer(<name> SOURCES ... [USES <layers>] [LINKS <libraries>])
#
# A layer is the folder <name>, built as the object library onepass_<name> and linked into the shared
# library. Its headers are reached through a folder that holds only a link to it, so "<name>/x.hpp"
# can be included only by the layers that use it. Those in its include/ folder are public.
function(onepass_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "" "SOURCES;USES;LINKS")
  set(target onepass_${name})
  set(include_root "${PROJECT_BINARY_DIR}/layers/${name}")
  file(MAKE_DIRECTORY "${include_root}")
  file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}" "${include_root}/${name}" SYMBOLIC)

  add_library(${target} OBJECT ${layer_SOURCES})
  set_target_properties(${target} PROPERTIES
    POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  target_compile_options(${target} PRIVATE -fno-semantic-interposition)
  target_include_directories(${target} PUBLIC "${include_root}")
  list(TRANSFORM layer_USES PREPEND onepass_)
  target_link_libraries(${target} PUBLIC ${layer_USES} onepass_fmt PRIVATE ${layer_LINKS})
  target_link_libraries(onepass PRIVATE $<BUILD_INTERFACE:${target}>)

  if(IS_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}/include")
    target_include_directories(${target} PUBLIC include)
    target_include_directories(onepass PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
  endif()
endfunction()
