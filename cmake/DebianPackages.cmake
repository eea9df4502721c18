# What cpack builds. A library's package is named after its soname, so that installing a later
# release leaves in place the one that existing programs need.
set(CPACK_GENERATOR DEB)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PACKAGE_DIRECTORY "${PROJECT_BINARY_DIR}/packages")
set(CPACK_PACKAGE_VENDOR "The onepass project")
set(CPACK_PACKAGE_CONTACT "${CPACK_PACKAGE_VENDOR}" CACHE STRING "The maintainer of the Debian packages")
set(CPACK_STRIP_FILES ON)
# Whatever the builder's umask is.
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_ENABLE_COMPONENT_DEPENDS ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# Where dpkg-shlibdeps finds libonepass, which libonepass_mpi needs.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS "${PROJECT_BINARY_DIR}")

set(CPACK_DEBIAN_ONEPASS_RUNTIME_PACKAGE_NAME libonepass${onepass_abi})
set(CPACK_DEBIAN_ONEPASS_RUNTIME_DESCRIPTION "This package holds the shared library.")
if(ONEPASS_HDF5)
  # They are opened when a program first needs them.
  set(CPACK_DEBIAN_ONEPASS_RUNTIME_PACKAGE_SUGGESTS "libhdf5-dev, libblosc1")
endif()
if(ONEPASS_NPZ)
  # So is this one, which is small. Its package is named after its soname, as libzip4.
  string(REPLACE .so. "" CPACK_DEBIAN_ONEPASS_RUNTIME_PACKAGE_RECOMMENDS "${libzip_soname}")
endif()

set(CPACK_DEBIAN_ONEPASS_DEVELOPMENT_PACKAGE_NAME libonepass-dev)
set(CPACK_DEBIAN_ONEPASS_DEVELOPMENT_DESCRIPTION
  "This package holds the headers, and the files for CMake and pkg-config.")
set(CPACK_DEBIAN_ONEPASS_DEVELOPMENT_PACKAGE_DEPENDS "libfmt-dev (>= 9)")
set(CPACK_COMPONENT_ONEPASS_DEVELOPMENT_DEPENDS onepass_runtime)

set(CPACK_DEBIAN_ONEPASS_MPI_RUNTIME_PACKAGE_NAME libonepass-mpi${onepass_abi})
set(CPACK_DEBIAN_ONEPASS_MPI_RUNTIME_DESCRIPTION
  "This package holds the shared library that spreads datasets over MPI ranks.")
set(CPACK_COMPONENT_ONEPASS_MPI_RUNTIME_DEPENDS onepass_runtime)

set(CPACK_DEBIAN_ONEPASS_MPI_DEVELOPMENT_PACKAGE_NAME libonepass-mpi-dev)
set(CPACK_DEBIAN_ONEPASS_MPI_DEVELOPMENT_DESCRIPTION
  "This package holds the header and the CMake component for MPI.")
set(CPACK_DEBIAN_ONEPASS_MPI_DEVELOPMENT_PACKAGE_DEPENDS libopenmpi-dev)
set(CPACK_COMPONENT_ONEPASS_MPI_DEVELOPMENT_DEPENDS onepass_mpi_runtime onepass_development)

foreach(library ONEPASS ONEPASS_MPI)
  set(CPACK_DEBIAN_${library}_RUNTIME_PACKAGE_SECTION libs)
  set(CPACK_DEBIAN_${library}_RUNTIME_PACKAGE_CONTROL_EXTRA "${CMAKE_CURRENT_LIST_DIR}/triggers")
  set(CPACK_DEBIAN_${library}_DEVELOPMENT_PACKAGE_SECTION libdevel)
endforeach()

# Debian has no Arrow that a package of onepass::parquet could depend on.
get_cmake_property(CPACK_COMPONENTS_ALL COMPONENTS)
list(FILTER CPACK_COMPONENTS_ALL EXCLUDE REGEX "^onepass_parquet_")

include(CPack)
