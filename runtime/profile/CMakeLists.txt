target_sources(onepass_runtime PRIVATE profile.cpp recording.cpp report.cpp timed.cpp trace.cpp)
