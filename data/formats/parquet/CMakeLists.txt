# A library of its own, so that programs without Parquet need no Arrow.
add_library(onepass_parquet SHARED
  conversions.cpp decoding.cpp footer.cpp page_skipper.cpp pandas.cpp parquet.cpp reader.cpp
  writer.cpp)
add_library(onepass::parquet ALIAS onepass_parquet)
set_target_properties(onepass_parquet PROPERTIES
  EXPORT_NAME parquet VERSION ${PROJECT_VERSION} SOVERSION ${onepass_abi}
  CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON
  UNITY_BUILD ${ONEPASS_UNITY} UNITY_BUILD_BATCH_SIZE 0
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}" INSTALL_RPATH "$ORIGIN")
target_include_directories(onepass_parquet
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
  PRIVATE "${PROJECT_BINARY_DIR}/layers/onepass_data")
target_link_libraries(onepass_parquet PUBLIC onepass PRIVATE $<BUILD_INTERFACE:onepass_arrow>)
# Columns are freed by its code, which must therefore outlive any dlclose.
target_link_options(onepass_parquet PRIVATE
  "LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map" LINKER:--as-needed
  LINKER:-z,nodelete)
