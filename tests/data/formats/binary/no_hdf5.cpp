#include "support/test.hpp"

using namespace onepass;

TEST_CASE("a build without HDF5 says so") {
  CHECK_RAISES(IoError, "built without HDF5", read_hdf5("table.h5"));
  CHECK_RAISES(IoError, "built without HDF5", write_hdf5("table.h5", Table()));
}
