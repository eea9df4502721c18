// Parsed once for all the files that have the same flags. Only other libraries' headers belong
// here: the compiler's warnings about ours would be lost.
#pragma once

#include <fstream>
#include <random>
#include <sstream>
#include <thread>

#include "../../cmake/common_headers.hpp"

#ifdef DOCTEST_CONFIG_SUPER_FAST_ASSERTS
#include <doctest/doctest.h>
#endif
#if __has_include(<llvm/IR/IRBuilder.h>)
#include <llvm/IR/IRBuilder.h>
#endif
