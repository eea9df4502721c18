onepass_layer(runtime
  USES ir codegen
  LINKS Threads::Threads ${CMAKE_DL_LIBS}
  SOURCES
    buffer.cpp
    build_id.cpp
    cache_folder.cpp
    counters.cpp
    disk_cache.cpp
    dot_text.cpp
    evaluate.cpp
    exit.cpp
    fork.cpp
    growth.cpp
    helpers.cpp
    host_device.cpp
    host_memory.cpp
    interpreter_backend.cpp
    late_errors.cpp
    log.cpp
    nearest.cpp
    node.cpp
    plans.cpp
    pools.cpp
    printable.cpp
    recycling.cpp
    small_tree.cpp
    snapshot.cpp
    spans.cpp
    target.cpp
    views.cpp
)
add_subdirectory(cuda)
add_subdirectory(io)
add_subdirectory(profile)
add_subdirectory(tasks)

# The disk cache tells builds of the library apart by this.
target_link_options(onepass PRIVATE LINKER:--build-id)
# See exit.hpp.
target_link_options(onepass_runtime INTERFACE LINKER:--wrap=__cxa_atexit)

if(ONEPASS_LLVM)
  target_sources(onepass_runtime PRIVATE
    cpu/backend.cpp cpu/code.cpp cpu/grid.cpp cpu/stages.cpp cpu/threads.cpp)
  target_link_libraries(onepass_runtime PRIVATE TBB::tbb)
  onepass_hands_over_work(cpu/threads.cpp)
else()
  target_sources(onepass_runtime PRIVATE cpu/absent.cpp)
endif()
