onepass_layer(codegen
  USES ir
  LINKS ${CMAKE_DL_LIBS}
  SOURCES
    cuda/elementwise_source.cpp
    cuda/grid_source.cpp
    cuda/nvrtc.cpp
    cuda/prelude.cpp
    cuda/printer.cpp
    cuda/shared_library.cpp
    cuda/stages_source.cpp
    cuda/team_source.cpp
    cuda/tiling.cpp
)

if(ONEPASS_LLVM)
  set(llvm_sources
    llvm/arithmetic.cpp
    llvm/body.cpp
    llvm/compiler.cpp
    llvm/lane_count.cpp
    llvm/loader.cpp
    llvm/loops.cpp
    llvm/machine.cpp
    llvm/memory.cpp
    llvm/pass_choice.cpp
    llvm/polynomials.cpp
    llvm/registers.cpp
    llvm/simd.cpp
    llvm/values.cpp
  )
  target_sources(onepass_codegen PRIVATE ${llvm_sources})
  target_link_libraries(onepass_codegen PRIVATE onepass_llvm)
endif()
