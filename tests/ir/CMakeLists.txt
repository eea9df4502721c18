onepass_add_suite(ir TARGETS interpreter SOURCES graph.cpp passes.cpp plan.cpp verify.cpp
  LINKS onepass_ir_planner onepass_ir_graph onepass_ir_passes onepass_ir_kernel onepass_ir_core)
