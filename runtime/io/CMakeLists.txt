target_sources(onepass_runtime PRIVATE new_file.cpp time_text.cpp)
