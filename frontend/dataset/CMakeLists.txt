target_sources(onepass_frontend PRIVATE
  aggregates.cpp
  dataset.cpp
  partial.cpp
  partitions.cpp
  pass.cpp
  plan.cpp
  progress_bar.cpp
  ranks.cpp
  reader.cpp
  rows.cpp
  schema.cpp
  source.cpp
  steps.cpp
)
