onepass_add_suite(ir TARGETS interpreter LINKS onepass_ir SOURCES passes.cpp plan.cpp verify.cpp)
