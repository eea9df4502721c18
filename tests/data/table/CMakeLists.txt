onepass_add_suite(tables SOURCES table_text.cpp tables.cpp times.cpp)
