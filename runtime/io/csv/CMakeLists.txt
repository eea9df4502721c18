target_sources(onepass_runtime PRIVATE
  boundaries.cpp
  cell_reader.cpp
  cells.cpp
  chunk.cpp
  conventions.cpp
  encoding.cpp
  footer.cpp
  layout.cpp
  numbers.cpp
  part_reader.cpp
  sample.cpp
  source.cpp
  stretch.cpp
  table_file.cpp
  text_piece.cpp
  times.cpp
  value_piece.cpp
  writer.cpp
)
target_link_libraries(onepass_runtime PRIVATE onepass_fast_float onepass_xxhash)
