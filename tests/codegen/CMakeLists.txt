if(ONEPASS_LLVM)
  onepass_add_suite(codegen TARGETS cpu SOURCES processors.cpp
    LINKS onepass_codegen onepass_ir_passes onepass_ir_kernel onepass_ir_core ${llvm_tested_targets})
endif()
