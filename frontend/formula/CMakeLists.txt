target_sources(onepass_frontend PRIVATE
  arguments.cpp
  arithmetic.cpp
  comparisons.cpp
  constants.cpp
  evaluate.cpp
  folds.cpp
  functions.cpp
  lexer.cpp
  membership.cpp
  parser.cpp
  power.cpp
  source.cpp
  term.cpp
)
