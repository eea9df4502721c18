# These need no HDF5, so they can be fuzzed without it.
target_sources(onepass_runtime PRIVATE encoding.cpp pickle.cpp)

if(NOT ONEPASS_HDF5)
  target_sources(onepass_runtime PRIVATE absent.cpp)
  return()
endif()

set(sources
  layouts.cpp
  library.cpp
  object.cpp
  output_driver.cpp
  pandas.cpp
  row_reader.cpp
  stored_column.cpp
  table_file.cpp
  values.cpp
  writer.cpp
)
target_sources(onepass_runtime PRIVATE ${sources})

# Only the headers are used now. The library is opened at run time, under the name that a linker
# would have noted.
list(GET HDF5_C_LIBRARIES 0 library)
file(REAL_PATH "${library}" library)
cmake_path(GET library PARENT_PATH folder)
cmake_path(GET library FILENAME name)
string(REGEX REPLACE "(\\.so\\.[0-9]+).*" "\\1" name "${name}")
list(TRANSFORM HDF5_C_INCLUDE_DIRS PREPEND -isystem OUTPUT_VARIABLE include_options)
list(FILTER include_options EXCLUDE REGEX "^-isystem/usr/include$")
set_property(SOURCE ${sources} TARGET_DIRECTORY onepass_runtime
  PROPERTY COMPILE_OPTIONS ${include_options})
set_property(SOURCE library.cpp TARGET_DIRECTORY onepass_runtime
  PROPERTY COMPILE_DEFINITIONS ONEPASS_HDF5_LIBRARY="${name}" ONEPASS_HDF5_FOLDER="${folder}")
