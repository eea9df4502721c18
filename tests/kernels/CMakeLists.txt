onepass_add_suite(kernels SOURCES
  atomics.cpp
  barriers.cpp
  bounds.cpp
  control_flow.cpp
  launches.cpp
  random_program.cpp
  random_kernels.cpp
  refusals.cpp
)
