# Parses the libraries' headers once, which spares a third of the time that the layers take. It would
# hide a missing #include, so it is only for the builds that ./dev makes in addition to the plain one.
target_precompile_headers(onepass_ir PRIVATE "${CMAKE_CURRENT_LIST_DIR}/common_headers.hpp")
target_precompile_headers(onepass_runtime REUSE_FROM onepass_ir)
target_precompile_headers(onepass_frontend REUSE_FROM onepass_ir)
target_precompile_headers(onepass_codegen PRIVATE "${CMAKE_CURRENT_LIST_DIR}/common_headers.hpp"
  "$<$<BOOL:${ONEPASS_LLVM}>:<llvm/IR/IRBuilder.h$<ANGLE-R>>")
