# The library does not export these, so they are compiled in.
onepass_add_suite(utf8 TARGETS interpreter LINKS onepass_utf8proc
  SOURCES utf8.cpp "${PROJECT_SOURCE_DIR}/runtime/support/utf8.cpp")
target_include_directories(utf8_test PRIVATE "${PROJECT_SOURCE_DIR}")
