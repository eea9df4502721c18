onepass_layer(data USES frontend LINKS onepass_fast_float onepass_libzip onepass_xxhash
  onepass_zlib onepass_zstd)
onepass_public_headers(onepass_data)

onepass_unit(onepass_data table
  columns.cpp compare.cpp format.cpp missing.cpp row_reductions.cpp table.cpp table_columns.cpp
  table_rows.cpp text.cpp time_text.cpp)
onepass_unit(onepass_data groups
  accumulators.cpp codes.cpp groups.cpp join.cpp matches.cpp ordered.cpp reductions.cpp rules.cpp)
onepass_unit(onepass_data formula
  arguments.cpp arithmetic.cpp array_functions.cpp comparisons.cpp constants.cpp evaluate.cpp
  folds.cpp functions.cpp
  lexer.cpp membership.cpp parser.cpp power.cpp source.cpp term.cpp times.cpp)
onepass_unit(onepass_data formula
  aggregation.cpp calendar.cpp durations.cpp row_functions.cpp rows.cpp table_queries.cpp)
onepass_unit(onepass_data dataset
  aggregates.cpp cut_check.cpp dataset.cpp message.cpp partitioning.cpp partitions.cpp pieces.cpp
  pipeline.cpp progress_bar.cpp ranks.cpp reader.cpp rows.cpp run.cpp schema.cpp source.cpp spill.cpp
  steps.cpp traversal.cpp)
onepass_unit(onepass_data dataset/queries
  calls.cpp carried.cpp columns.cpp concatenate.cpp describe.cpp duplicates.cpp formulas.cpp
  grouped.cpp join.cpp sort.cpp summary.cpp)
onepass_unit(onepass_data exchange
  arrow_chunk.cpp arrow_columns.cpp arrow_export.cpp arrow_import.cpp c_interface.cpp c_settings.cpp
  c_status.cpp dlpack.cpp external_memory.cpp)
onepass_unit(onepass_data formats binary_file.cpp compression.cpp files.cpp late_library.cpp
  limits.cpp row_filter.cpp stored_number.cpp transcode.cpp)
onepass_unit(onepass_data formats/columnar
  column_types.cpp format.cpp pruning.cpp selection.cpp table_file.cpp table_writer.cpp)
onepass_unit(onepass_data formats/npy npy.cpp)
onepass_unit(onepass_data formats/csv
  boundaries.cpp cell_reader.cpp cells.cpp chunk.cpp conventions.cpp encoding.cpp numbers.cpp
  source.cpp spool.cpp text_column.cpp text_stream.cpp times.cpp value_column.cpp)
onepass_unit(onepass_data formats/csv
  clock_format.cpp document.cpp footer.cpp header.cpp layout.cpp output_file.cpp
  partition_reader.cpp sample.cpp table_file.cpp title.cpp tokenizer.cpp writer.cpp)

if(ONEPASS_NPZ)
  onepass_unit(onepass_data formats/npz libzip.cpp npz.cpp zip_reader.cpp zip_writer.cpp)
  # Never built. It gives clang-tidy the flags for the file that this build leaves out.
  add_library(onepass_without_npz OBJECT EXCLUDE_FROM_ALL formats/npz/absent.cpp)
  target_link_libraries(onepass_without_npz PRIVATE onepass_data)
else()
  onepass_unit(onepass_data formats/npz absent.cpp)
endif()

# These need no HDF5, so they can be fuzzed without it.
onepass_unit(onepass_data formats/hdf5 encoding.cpp labels.cpp pickle.cpp pickled_texts.cpp)
if(NOT ONEPASS_HDF5)
  onepass_unit(onepass_data formats/hdf5 absent.cpp)
  return()
endif()
# Never built. It gives clang-tidy the flags for the file that this build leaves out.
add_library(onepass_without_hdf5 OBJECT EXCLUDE_FROM_ALL formats/hdf5/absent.cpp)
target_link_libraries(onepass_without_hdf5 PRIVATE onepass_data)

onepass_unit(onepass_data formats/hdf5
  blosc.cpp layouts.cpp library.cpp object.cpp output_driver.cpp pandas.cpp row_reader.cpp
  stored_column.cpp table_file.cpp values.cpp write_lock.cpp writer.cpp)

# Only HDF5's headers are used now. Its library is opened at run time, under the name that a linker
# would have noted.
list(GET HDF5_C_LIBRARIES 0 library)
file(REAL_PATH "${library}" library)
cmake_path(GET library PARENT_PATH folder)
cmake_path(GET library FILENAME name)
string(REGEX REPLACE "(\\.so\\.[0-9]+).*" "\\1" name "${name}")
target_include_directories(onepass_data SYSTEM PRIVATE ${HDF5_C_INCLUDE_DIRS})
target_compile_definitions(onepass_data PRIVATE
  ONEPASS_HDF5_LIBRARY="${name}" ONEPASS_HDF5_FOLDER="${folder}")
