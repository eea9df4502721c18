onepass_layer(frontend
  USES ir runtime
  SOURCES
    array.cpp
    create.cpp
    eval.cpp
    format.cpp
    nearest.cpp
    nodes.cpp
    row_reductions.cpp
    table.cpp
    trace.cpp
    vectorize.cpp
)
