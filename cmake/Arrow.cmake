# Finds Apache Arrow with Parquet, as the target onepass_arrow, and sets Parquet_FOUND. It is the one
# in the wheel that ONEPASS_PYARROW names, or else the system's.
set(ONEPASS_PYARROW "" CACHE PATH "The folder of an installed pyarrow, or a virtual environment with one")
set(least_arrow 25)

add_library(onepass_arrow INTERFACE IMPORTED)
set(wheel_header "")
if(ONEPASS_PYARROW)
  file(GLOB wheel_header "${ONEPASS_PYARROW}/include/arrow/util/config.h"
    "${ONEPASS_PYARROW}/lib/python*/site-packages/pyarrow/include/arrow/util/config.h")
endif()

if(wheel_header)
  list(GET wheel_header 0 wheel_header)
  string(REGEX REPLACE "/include/arrow/util/config.h$" "" onepass_arrow_wheel "${wheel_header}")
  # A wheel has no files for CMake, and its libraries only under their sonames.
  file(STRINGS "${wheel_header}" arrow_abi REGEX "^#define ARROW_SO_VERSION ")
  string(REGEX MATCH "[0-9]+" arrow_abi "${arrow_abi}")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${wheel_header}")
  set(Parquet_FOUND FALSE)
  if(arrow_abi GREATER_EQUAL ${least_arrow}00)
    set(Parquet_FOUND TRUE)
  endif()
  target_include_directories(onepass_arrow INTERFACE "${onepass_arrow_wheel}/include")
  target_link_libraries(onepass_arrow INTERFACE
    "${onepass_arrow_wheel}/libparquet.so.${arrow_abi}"
    "${onepass_arrow_wheel}/libarrow.so.${arrow_abi}")
else()
  # Arrow's package accepts only the major version that is asked for.
  find_package(Parquet CONFIG QUIET)
  if(NOT TARGET Parquet::parquet_shared OR Parquet_VERSION VERSION_LESS least_arrow OR NOT ARROW_JSON)
    set(Parquet_FOUND FALSE)
  else()
    target_link_libraries(onepass_arrow INTERFACE Parquet::parquet_shared Arrow::arrow_shared)
  endif()
endif()
