onepass_layer(runtime
  USES ir codegen
  LINKS Threads::Threads ${CMAKE_DL_LIBS}
  SOURCES
    buffer.cpp
    counters.cpp
    evaluate.cpp
    growth.cpp
    host_device.cpp
    host_memory.cpp
    interpreter_backend.cpp
    late_errors.cpp
    nearest.cpp
    node.cpp
    snapshot.cpp
    spans.cpp
    target.cpp
    views.cpp
)
add_subdirectory(cuda)
add_subdirectory(io)
add_subdirectory(tasks)

if(ONEPASS_LLVM)
  target_sources(onepass_runtime PRIVATE cpu/backend.cpp cpu/grid.cpp cpu/stages.cpp cpu/threads.cpp)
  target_link_libraries(onepass_runtime PRIVATE TBB::tbb)
else()
  target_sources(onepass_runtime PRIVATE cpu/absent.cpp)
endif()
