#pragma once

// The library is built with hidden visibility; this marks what programs may link to.
#define ONEPASS_API __attribute__((visibility("default")))
