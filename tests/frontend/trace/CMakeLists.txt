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
onepass_add_suite(simulation SWEEPS SOURCES
  denormals.cpp
  interleaving.cpp
  random.cpp
  returns.cpp
  rows.cpp
  shared_sizes.cpp
  structs.cpp
  tables.cpp
  vectors.cpp
)
onepass_add_suite(warps SOURCES fences.cpp warps.cpp)
