onepass_add_suite(arithmetic SWEEPS SOURCES complex.cpp math.cpp numbers.cpp operators.cpp pitfalls.cpp)
onepass_add_suite(arrays SWEEPS SOURCES
  borrowing.cpp create.cpp fusion.cpp lifetimes.cpp printing.cpp repeated_calls.cpp shapes.cpp
  spans.cpp threads.cpp)
onepass_add_suite(halves SWEEPS SOURCES bits.cpp half_numbers.cpp halves.cpp)
