# onepass_layer(<folder> [USES <folders>] [LINKS <libraries>])
#
# Makes a folder such as runtime or ir/graph an object library, onepass_runtime or onepass_ir_graph,
# that goes into libonepass. Its include path holds only links to itself and to the folders that it
# uses, so an include that points the wrong way does not compile.
function(onepass_layer folder)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "" "USES;LINKS")
  string(REPLACE / _ target onepass_${folder})
  set(include_root "${PROJECT_BINARY_DIR}/layers/${target}")
  cmake_path(GET folder PARENT_PATH parent)
  file(MAKE_DIRECTORY "${include_root}/${parent}")
  file(CREATE_LINK "${PROJECT_SOURCE_DIR}/${folder}" "${include_root}/${folder}" SYMBOLIC)

  add_library(${target} OBJECT)
  set_target_properties(${target} PROPERTIES
    POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON
    UNITY_BUILD ${ONEPASS_UNITY} UNITY_BUILD_MODE GROUP)
  target_compile_options(${target} PRIVATE -fno-semantic-interposition)
  target_include_directories(${target} PUBLIC "${include_root}")
  list(TRANSFORM layer_USES REPLACE / _)
  list(TRANSFORM layer_USES PREPEND onepass_)
  target_link_libraries(${target} PUBLIC ${layer_USES} onepass_fmt PRIVATE ${layer_LINKS})
  target_link_libraries(onepass PRIVATE $<BUILD_INTERFACE:${target}>)

  # The first layer precompiles other libraries' headers for all.
  get_property(earlier GLOBAL PROPERTY ONEPASS_LAYERS)
  if(earlier)
    list(GET earlier 0 first)
    target_precompile_headers(${target} REUSE_FROM ${first})
  else()
    target_precompile_headers(${target} PRIVATE "${PROJECT_SOURCE_DIR}/cmake/common_headers.hpp")
  endif()
  set_property(GLOBAL APPEND PROPERTY ONEPASS_LAYERS ${target})
endfunction()

# Makes this folder's include/ public: for users, and for the layers that use this one.
function(onepass_public_headers target)
  target_include_directories(${target} PUBLIC include)
  target_include_directories(onepass PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
endfunction()

# onepass_unit(<target> <folder> <file>...)
#
# Adds sources of one folder, which are compiled as one translation unit. Their headers are then
# parsed once, but their private names must differ. Split a unit that takes over 15 s to compile.
function(onepass_unit target folder first)
  set(sources ${first} ${ARGN})
  list(TRANSFORM sources PREPEND "${CMAKE_CURRENT_SOURCE_DIR}/${folder}/")
  target_sources(${target} PRIVATE ${sources})
  cmake_path(REMOVE_EXTENSION first)
  string(MAKE_C_IDENTIFIER "${folder}_${first}" unit)
  set_source_files_properties(${sources} TARGET_DIRECTORY ${target} PROPERTIES UNITY_GROUP ${unit})
endfunction()
