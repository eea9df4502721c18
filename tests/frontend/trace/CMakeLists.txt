onepass_add_suite(kernels SOURCES
  atomics.cpp
  barriers.cpp
  bounds.cpp
  control_flow.cpp
  launches.cpp
  refusals.cpp
  updates.cpp
  vectorize.cpp
)
onepass_add_suite(warps SOURCES fences.cpp warps.cpp)
