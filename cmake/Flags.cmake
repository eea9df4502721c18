# How our own sources are compiled. All of it ends with this folder, so none reaches a parent project.
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
# Files of one layer use the same private names.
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
else()
  # We inherit the parent's flags, but its warnings must not stop the build, nor its fast maths
  # change our results.
  add_compile_options($<$<NOT:$<BOOL:${ONEPASS_WERROR}>>:-w> -fno-fast-math)
  add_link_options(-fno-fast-math)
endif()

# Folding, the interpreter and the tests' plain loops must round as kernels do.
add_compile_options(-Wall -Wextra -ffp-contract=off $<$<BOOL:${ONEPASS_WERROR}>:-Werror>)
