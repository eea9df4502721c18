if(ONEPASS_LLVM)
  onepass_add_suite(codegen TARGETS cpu LINKS onepass_codegen onepass_ir SOURCES processors.cpp)
endif()
