onepass_add_suite(binary_files SOURCES npy.cpp)

if(ONEPASS_NPZ)
  target_sources(binary_files_test PRIVATE npz.cpp)
  add_executable(npz_copy npz_copy.cpp)
  target_link_libraries(npz_copy PRIVATE onepass)
  set(python "${PROJECT_SOURCE_DIR}/tests/data/exchange/with_python"
    "${CMAKE_CURRENT_SOURCE_DIR}/npz_and_numpy.py")
  add_test(NAME npz.python COMMAND ${python} Usual)
  add_test(NAME npz.python.large COMMAND ${python} Large)
  # Files are read on the host, whatever the target.
  set_tests_properties(npz.python npz.python.large PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600
    ENVIRONMENT "ONEPASS_TARGET=interpreter;NPZ_COPY=$<TARGET_FILE:npz_copy>")
  set_tests_properties(npz.python PROPERTIES LABELS interpreter)
  set_tests_properties(npz.python.large PROPERTIES LABELS slow)
else()
  target_sources(binary_files_test PRIVATE no_npz.cpp)
endif()

if(NOT ONEPASS_HDF5)
  target_sources(binary_files_test PRIVATE no_hdf5.cpp)
  return()
endif()

target_sources(binary_files_test PRIVATE hdf5_foreign.cpp hdf5_own.cpp hdf5_sharing.cpp)
find_library(ONEPASS_BLOSC_LIBRARY libblosc.so.1)
set(blosc_FOUND ${ONEPASS_BLOSC_LIBRARY})
onepass_can_build(has_blosc "the tests of Blosc" blosc libblosc1)
if(has_blosc)
  target_sources(binary_files_test PRIVATE hdf5_blosc.cpp)
endif()
# Some tests play an application that uses libhdf5 itself.
target_link_libraries(binary_files_test PRIVATE HDF5::HDF5)
target_compile_definitions(binary_files_test PRIVATE FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures/")
