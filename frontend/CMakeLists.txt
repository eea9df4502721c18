onepass_layer(frontend USES runtime)
onepass_public_headers(onepass_frontend)

onepass_unit(onepass_frontend array
  arrange.cpp array.cpp create.cpp distributions.cpp eager.cpp eval.cpp format.cpp indexing.cpp nodes.cpp
  numbers.cpp random.cpp reduce.cpp scan.cpp tags.cpp)
onepass_unit(onepass_frontend array contraction.cpp einsum.cpp joins.cpp products.cpp writes.cpp)
onepass_unit(onepass_frontend program compile.cpp iterate.cpp recording.cpp register_loop.cpp)
onepass_unit(onepass_frontend trace
  control.cpp kernel.cpp launch_shape.cpp print_log.cpp thread.cpp trace.cpp update_planner.cpp
  vectorize.cpp view.cpp warp.cpp)
onepass_unit(onepass_frontend trace
  kernel_notes.cpp memories.cpp random.cpp row_function.cpp row_signature.cpp shared_sizes.cpp
  specialise.cpp)
onepass_unit(onepass_frontend algorithms bincount.cpp nonzero.cpp)
onepass_unit(onepass_frontend functions
  calculus.cpp elements.cpp histograms.cpp lists.cpp matrices.cpp quantiles.cpp sampling.cpp
  searching.cpp sets.cpp shapes.cpp sorting.cpp statistics.cpp support.cpp types.cpp)
onepass_unit(onepass_frontend explain
  dot.cpp drawing.cpp explanation.cpp condense.cpp footprint.cpp literals.cpp plan.cpp reasons.cpp
  dry_run.cpp report.cpp warm_up.cpp)
