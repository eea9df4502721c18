// A recording for people, and for trace viewers.
#pragma once

#include "runtime/profile/recording.hpp"

namespace onepass::detail::inline runtime {

std::string report_of(const Recorded& recorded);
std::string trace_of(const Recorded& recorded);

std::string_view name_of(Activity activity);

}  // namespace onepass::detail::inline runtime
