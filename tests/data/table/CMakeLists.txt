onepass_add_suite(tables SWEEPS SOURCES
  calendar.cpp groups.cpp joins.cpp queries.cpp table_text.cpp tables.cpp times.cpp)
