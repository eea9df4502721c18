target_sources(onepass_runtime PRIVATE dot.cpp failure.cpp graph.cpp run.cpp task.cpp)
