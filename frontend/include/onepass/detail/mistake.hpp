#pragma once

/// Marks an overload that only a mistake would choose. Unlike a `static_assert`, the message comes
/// first, and at the user's own line.
#define ONEPASS_MISTAKE(advice) __attribute__((unavailable("onepass: " advice)))

/// Instantiates a generic lambda at once. An error in it is then reported from here, and not from
/// many levels further down.
#define ONEPASS_TRY_CALL(...) static_cast<void>(requires { __VA_ARGS__; })
