// This suite replaces `operator new`.
#pragma once

#include <initializer_list>

namespace onepass::test {

/// How often the calling thread has called it.
int allocations_made();

/// Whether the thread's stack has code from a library whose file name contains one of these.
bool is_called_from(std::initializer_list<const char*> libraries);

/// While it is set, the CUDA driver's own allocations and locks are not counted. That is slow.
inline constinit thread_local bool leaves_out_driver = false;
/// Whether to count an allocation or a lock that is being made now.
bool is_counted();

}  // namespace onepass::test
