onepass_layer(runtime USES ir/planner codegen LINKS Threads::Threads ${CMAKE_DL_LIBS})
onepass_public_headers(onepass_runtime)
target_link_libraries(onepass_runtime PUBLIC tsl::robin_map onepass_utf8proc)

onepass_unit(onepass_runtime support
  allowance.cpp build_id.cpp caches.cpp counters.cpp dot_text.cpp exit.cpp fork.cpp helpers.cpp log.cpp nearest.cpp
  new_file.cpp printable.cpp recycling.cpp utf8.cpp)
onepass_unit(onepass_runtime device
  buffer.cpp cache_folder.cpp disk_cache.cpp free_pages.cpp host_device.cpp host_memory.cpp
  interpreter_backend.cpp late_errors.cpp pools.cpp spans.cpp target.cpp)
onepass_unit(onepass_runtime cuda
  block_cache.cpp capture.cpp context.cpp driver.cpp event.cpp fault_slots.cpp memory.cpp
  ordering.cpp staging.cpp stopwatch.cpp use.cpp)
onepass_unit(onepass_runtime cuda
  algorithms.cpp backend.cpp commands.cpp graphs.cpp grid.cpp module.cpp routines.cpp sorts.cpp
  stages.cpp)
onepass_unit(onepass_runtime eval
  borrowing.cpp evaluate.cpp growth.cpp keeping.cpp loan.cpp matching.cpp node.cpp snapshot.cpp
  views.cpp write_to.cpp)
onepass_unit(onepass_runtime eval
  executor.cpp loops.cpp program.cpp requirements.cpp strips.cpp time_tiles.cpp)
onepass_unit(onepass_runtime sort
  counting_sort.cpp network.cpp radix_sort.cpp rows.cpp select_rows.cpp sort_rows.cpp)
onepass_unit(onepass_runtime tasks dot.cpp failure.cpp graph.cpp run.cpp task.cpp)
onepass_unit(onepass_runtime profile profile.cpp recording.cpp report.cpp timed.cpp trace.cpp)

if(ONEPASS_LLVM)
  onepass_unit(onepass_runtime cpu backend.cpp code.cpp grid.cpp stages.cpp)
  # Never built. It gives clang-tidy the flags for the files that this build leaves out.
  add_library(onepass_without_llvm OBJECT EXCLUDE_FROM_ALL cpu/absent.cpp support/one_thread.cpp)
  target_link_libraries(onepass_without_llvm PRIVATE onepass_runtime)
else()
  onepass_unit(onepass_runtime cpu absent.cpp)
endif()

if(ONEPASS_LLVM OR ONEPASS_TBB)
  onepass_unit(onepass_runtime support threads.cpp)
  target_link_libraries(onepass_runtime PRIVATE TBB::tbb)
  onepass_hands_over_work(support/threads.cpp)
else()
  onepass_unit(onepass_runtime support one_thread.cpp)
endif()

# The disk cache tells builds of the library apart by this.
target_link_options(onepass PRIVATE LINKER:--build-id)
# See support/exit.hpp.
target_link_options(onepass_runtime INTERFACE LINKER:--wrap=__cxa_atexit)
