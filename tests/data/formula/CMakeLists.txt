onepass_add_suite(formulas SOURCES errors.cpp meaning.cpp random_formulas.cpp work.cpp)
