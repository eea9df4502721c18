onepass_layer(codegen USES ir/passes LINKS ${CMAKE_DL_LIBS})
onepass_unit(onepass_codegen cuda
  elementwise_source.cpp grid_source.cpp nvrtc.cpp prelude.cpp printer.cpp routines.cpp
  shared_library.cpp sort_source.cpp stages_source.cpp subgroup_source.cpp tiling.cpp)

if(ONEPASS_LLVM)
  target_link_libraries(onepass_codegen PRIVATE onepass_llvm)
  onepass_unit(onepass_codegen llvm
    arithmetic.cpp body.cpp loops.cpp memory.cpp polynomials.cpp registers.cpp simd.cpp transposes.cpp
    values.cpp warp.cpp)
  onepass_unit(onepass_codegen llvm
    compiler.cpp lane_count.cpp loader.cpp machine.cpp pass_choice.cpp row_address.cpp
    access_groups.cpp)
endif()
