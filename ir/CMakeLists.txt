# Each room is a layer of its own, which may include only the rooms before it that it names.
onepass_layer(ir/core LINKS onepass_xxhash)
onepass_public_headers(onepass_ir_core)
onepass_unit(onepass_ir_core core
  arithmetic.cpp hash.cpp layout.cpp size_trace.cpp symbolic.cpp types.cpp version.cpp)

onepass_layer(ir/kernel USES ir/core)
onepass_unit(onepass_ir_kernel kernel
  access_log.cpp apply.cpp atomics.cpp builder.cpp complex_math.cpp function.cpp happens_before.cpp
  interpreter.cpp kernel.cpp ordered_log.cpp philox.cpp verify.cpp watched_memory.cpp)

onepass_layer(ir/passes USES ir/kernel)
onepass_unit(onepass_ir_passes passes
  bounds.cpp carried.cpp carry_values.cpp dead_code.cpp divergence.cpp guard_loads.cpp guards.cpp
  halves.cpp loop_counts.cpp narrow_integers.cpp passes.cpp phase_joins.cpp phases.cpp simplify.cpp
  split_complex.cpp)
onepass_unit(onepass_ir_passes passes
  affine.cpp flush.cpp idle_stores.cpp index_sums.cpp ownership.cpp reaches.cpp row_loops.cpp
  updates.cpp)
onepass_unit(onepass_ir_passes passes
  collectives.cpp convergence.cpp fences.cpp warp_places.cpp warps.cpp)

onepass_layer(ir/graph USES ir/kernel)
onepass_unit(onepass_ir_graph graph graph.cpp print.cpp verify.cpp)

onepass_layer(ir/planner USES ir/graph ir/passes)
onepass_unit(onepass_ir_planner planner
  draft_group.cpp estimates.cpp fusion.cpp labels.cpp nesting.cpp operand_layouts.cpp
  operand_terms.cpp piece_rules.cpp pieces.cpp strips.cpp take_checks.cpp take_sinking.cpp)
onepass_unit(onepass_ir_planner planner
  atomic_scatters.cpp cells.cpp draft_plan.cpp generic_plan.cpp in_place.cpp index_space.cpp invocations.cpp
  lifetimes.cpp lines.cpp mapping.cpp partition.cpp plan.cpp scatters.cpp sorts.cpp stages.cpp)
onepass_unit(onepass_ir_planner planner
  factoring.cpp nest.cpp schedule.cpp schedule_checks.cpp schedule_random.cpp schedule_rows.cpp
  schedule_shared.cpp schedule_simd_tiles.cpp schedule_simt_tiles.cpp schedule_text.cpp
  scheduler.cpp tiles.cpp)
onepass_unit(onepass_ir_planner planner
  block_scans.cpp body_writer.cpp bundles.cpp cursor.cpp float_reducers.cpp packs.cpp reducers.cpp reductions.cpp
  row_loops.cpp runs.cpp scans.cpp states.cpp task.cpp whole_rows.cpp)
