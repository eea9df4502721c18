if(ONEPASS_LLVM)
  onepass_add_suite(codegen TARGETS cpu LINKS onepass_codegen onepass_ir ${llvm_tested_targets}
    SOURCES processors.cpp)
endif()
