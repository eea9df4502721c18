target_sources(onepass_frontend PRIVATE
  dot.cpp
  drawing.cpp
  explanation.cpp
  folding.cpp
  footprint.cpp
  literals.cpp
  plan.cpp
  reasons.cpp
  rehearsal.cpp
  report.cpp
  warm_up.cpp
)
