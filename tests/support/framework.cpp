// Apart from `main`, so that a tool with one of its own can use the helpers here.
#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>
