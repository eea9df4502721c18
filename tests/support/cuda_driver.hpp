#pragma once

namespace onepass::test {

/// Chooses the stand-in driver beside this program unless there is a GPU. Gives the exit status if
/// no kernel can run, else 0.
int set_up_cuda();

}  // namespace onepass::test
