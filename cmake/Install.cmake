# The libraries and headers, with files for find_package and pkg-config that stay right when the
# prefix moves. Each component becomes one Debian package.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/onepass")

# Installs the components <target>_runtime and <target>_development.
function(onepass_install target export)
  # LLVM, MPI and Arrow may lie outside the loader's path.
  set_target_properties(${target} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS ${target} EXPORT ${export}
    LIBRARY COMPONENT ${target}_runtime NAMELINK_COMPONENT ${target}_development
    INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
  install(EXPORT ${export} NAMESPACE onepass:: DESTINATION "${package_dir}"
    COMPONENT ${target}_development)

  get_target_property(folders ${target} INTERFACE_INCLUDE_DIRECTORIES)
  list(TRANSFORM folders REPLACE "^\\$<BUILD_INTERFACE:(.*)>$" "\\1/onepass")
  install(DIRECTORY ${folders} TYPE INCLUDE COMPONENT ${target}_development)
endfunction()

onepass_install(onepass onepassTargets)
if(ONEPASS_MPI)
  onepass_install(onepass_mpi onepassMpiTargets)
endif()
if(ONEPASS_PARQUET)
  onepass_install(onepass_parquet onepassParquetTargets)
  # CMake leaves a folder in the project's own tree out of that path, and ./dev has its wheel there.
  set_property(TARGET onepass_parquet APPEND PROPERTY INSTALL_RPATH ${onepass_arrow_wheel})
endif()

# A program that builds with one release builds with every later one.
write_basic_package_version_file(onepassConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/onepassConfig.cmake "${PROJECT_BINARY_DIR}/onepassConfigVersion.cmake"
  DESTINATION "${package_dir}" COMPONENT onepass_development)

file(RELATIVE_PATH include_from_lib
  "${CMAKE_INSTALL_FULL_LIBDIR}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
configure_file(cmake/onepass.pc.in onepass.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/onepass.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig"
  COMPONENT onepass_development)
