target_sources(onepass_runtime PRIVATE
  boundaries.cpp
  cell_reader.cpp
  cells.cpp
  chunk.cpp
  conventions.cpp
  encoding.cpp
  layout.cpp
  numbers.cpp
  reader.cpp
  sample.cpp
  source.cpp
  stretch.cpp
  text_piece.cpp
  times.cpp
  value_piece.cpp
  writer.cpp
)
target_link_libraries(onepass_runtime PRIVATE onepass_fast_float onepass_xxhash)
