add_subdirectory(parsers)
add_subdirectory(differential)
