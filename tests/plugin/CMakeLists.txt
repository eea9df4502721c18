add_library(plugin_code OBJECT plugin.cpp)
set_target_properties(plugin_code PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_link_libraries(plugin_code PUBLIC onepass)

# One exports all that it has. The other exports only its entry, which lets the loader unload it.
add_library(open_plugin MODULE)
add_library(sealed_plugin MODULE)
target_link_libraries(open_plugin PRIVATE plugin_code)
target_link_libraries(sealed_plugin PRIVATE plugin_code)
target_link_options(sealed_plugin PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/plugin.map")

add_executable(plugin_host host.cpp)
target_compile_definitions(plugin_host PRIVATE NATIVE_TARGET="${LLVM_NATIVE_ARCH}")
target_compile_options(plugin_host PRIVATE -fno-exceptions)
target_link_options(plugin_host PRIVATE LINKER:--as-needed)
target_link_libraries(plugin_host PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
add_dependencies(plugin_host open_plugin sealed_plugin onepass_cuda_sim)

# add_plugin_test(<name> <target> <the host's arguments>...)
function(add_plugin_test name target)
  add_test(NAME plugin.${target}.${name} COMMAND plugin_host ${ARGN})
  set_tests_properties(plugin.${target}.${name} PROPERTIES LABELS ${target} TIMEOUT 120
    SKIP_REGULAR_EXPRESSION "NVRTC .* is not on the loader's path")
  # A kernel from the disk cache would leave our compiler idle.
  set_property(TEST plugin.${target}.${name} PROPERTY ENVIRONMENT ONEPASS_CACHE_LIMIT=0
    ONEPASS_TARGET=${target} ONEPASS_CUDA_DRIVER=$<TARGET_FILE:onepass_cuda_sim>)
endfunction()

set(open $<TARGET_FILE:open_plugin>)
set(sealed $<TARGET_FILE:sealed_plugin>)
foreach(target cpu interpreter cuda)
  if(ONEPASS_LLVM OR NOT target STREQUAL cpu)
    add_plugin_test(reload ${target} reload ${sealed})
    add_plugin_test(together ${target} together ${open} ${sealed})
  endif()
endforeach()

if(NOT ONEPASS_LLVM)
  return()
endif()

function(add_llvm_tests name library)
  add_plugin_test(${name}_llvm_first cpu llvm_first ${open} ${library})
  add_plugin_test(${name}_llvm_last cpu llvm_last ${open} ${library})
endfunction()

# This one has every name that ours has.
if(TARGET LLVM)
  add_llvm_tests(same $<TARGET_FILE:LLVM>)
endif()

find_library(OLDER_LLVM NAMES libLLVM-15.so.1 libLLVM-14.so.1 libLLVM.so.18.1)
set(OlderLLVM_FOUND "${OLDER_LLVM}")
onepass_can_build(can_build "the tests with an older LLVM" OlderLLVM "libllvm15 or libllvm18")
if(can_build)
  add_llvm_tests(older "${OLDER_LLVM}")
endif()
