target_sources(onepass_runtime PRIVATE
  backend.cpp
  context.cpp
  driver.cpp
  event.cpp
  fault_slots.cpp
  grid.cpp
  memory.cpp
  module.cpp
  ordering.cpp
  stages.cpp
  staging.cpp
  stopwatch.cpp
)
