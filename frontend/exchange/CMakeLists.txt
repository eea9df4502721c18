target_sources(onepass_frontend PRIVATE
  arrow_chunk.cpp
  arrow_columns.cpp
  arrow_export.cpp
  arrow_import.cpp
  c_interface.cpp
  c_settings.cpp
  c_status.cpp
  dlpack.cpp
  loan.cpp
)
set_source_files_properties(c_interface.cpp TARGET_DIRECTORY onepass_frontend
  PROPERTIES COMPILE_DEFINITIONS ONEPASS_VERSION_TEXT="${PROJECT_VERSION}")
