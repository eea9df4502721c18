# How our own sources are compiled. All of it ends with this folder, so none reaches a parent project.
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
# A target that is compiled in units says so itself.
set(CMAKE_UNITY_BUILD OFF)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  if(PROJECT_IS_TOP_LEVEL)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
  else()
    string(PREPEND CMAKE_CXX_FLAGS "${CMAKE_CXX_FLAGS_RELEASE} ")
  endif()
endif()

if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  find_program(ONEPASS_CCACHE ccache DOC "The compiler cache to use, or OFF for none")
  if(ONEPASS_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
    # Depend mode spares a miss the extra run of the preprocessor. The rest lets it cache files that
    # use a precompiled header.
    set(CMAKE_CXX_COMPILER_LAUNCHER
      env CCACHE_DEPEND=1 CCACHE_SLOPPINESS=pch_defines,time_macros "${ONEPASS_CCACHE}")
  endif()
else()
  # We inherit the parent's flags, but its warnings must not stop the build, nor its fast maths
  # change our results.
  add_compile_options($<$<NOT:$<BOOL:${ONEPASS_WERROR}>>:-w> -fno-fast-math)
  add_link_options(-fno-fast-math)
endif()

if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # In a unity build g++ takes each source for a header, where this warning would have a point.
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Wno-subobject-linkage>)
  # Collecting no garbage below 1 GB saves a tenth of the compiler's time, for a quarter more memory.
  add_compile_options($<$<BOOL:${PROJECT_IS_TOP_LEVEL}>:--param=ggc-min-heapsize=1048576>)
endif()

# Folding, the interpreter and the tests' plain loops must round as kernels do.
add_compile_options(-Wall -Wextra -ffp-contract=off $<$<BOOL:${ONEPASS_WERROR}>:-Werror>)
