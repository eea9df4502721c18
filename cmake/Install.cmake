# The library, with files for find_package and pkg-config that stay right when the prefix moves.
# Each layer installs its own headers.
include(CMakePackageConfigHelpers)

# LLVM may lie outside the loader's path.
set_target_properties(onepass PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS onepass EXPORT onepassTargets INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/onepass")
install(EXPORT onepassTargets NAMESPACE onepass:: DESTINATION "${package_dir}")
write_basic_package_version_file(onepassConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/onepassConfig.cmake "${PROJECT_BINARY_DIR}/onepassConfigVersion.cmake"
  DESTINATION "${package_dir}")

file(RELATIVE_PATH include_from_lib
  "${CMAKE_INSTALL_FULL_LIBDIR}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
configure_file(cmake/onepass.pc.in onepass.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/onepass.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
