add_subdirectory(parsers)
