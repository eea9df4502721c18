onepass_add_suite(explain SOURCES drawings.cpp kernels.cpp plans.cpp)
