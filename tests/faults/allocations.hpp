// This suite replaces `operator new`.
#pragma once

namespace onepass::test {

/// How often the calling thread has called it.
int allocations_made();

}  // namespace onepass::test
