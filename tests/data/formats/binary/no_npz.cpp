#include "support/test.hpp"

using namespace onepass;

TEST_CASE("a build without libzip says so") {
  CHECK_RAISES(IoError, "built without libzip", read_npz("a.npz"));
  CHECK_RAISES(IoError, "built without libzip", read_npz("a.npz", "a"));
  CHECK_RAISES(IoError, "built without libzip", write_npz("a.npz", {{"a", Array{1}}}));
}
