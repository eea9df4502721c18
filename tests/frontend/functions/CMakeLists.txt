onepass_add_suite(functions SOURCES calls.cpp formulas.cpp laziness.cpp names.cpp sampling.cpp)
