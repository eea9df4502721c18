onepass_add_suite(arrays SOURCES
  create.cpp
)
