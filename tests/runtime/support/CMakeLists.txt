# The library does not export these, so they are compiled in.
onepass_add_suite(plumbing TARGETS interpreter LINKS onepass_utf8proc
  SOURCES allowance.cpp utf8.cpp "${PROJECT_SOURCE_DIR}/runtime/support/allowance.cpp"
    "${PROJECT_SOURCE_DIR}/runtime/support/utf8.cpp")
target_include_directories(plumbing_test PRIVATE "${PROJECT_SOURCE_DIR}")
