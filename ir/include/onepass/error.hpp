// Every failure is one of these. The message names the operation, the values and the remedy.
#pragma once

#include <onepass/detail/export.hpp>
#include <stdexcept>

namespace onepass {

struct ONEPASS_API Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Shapes that do not fit together, or a negative extent.
struct ONEPASS_API ShapeError : Error {
  using Error::Error;
};

/// An element type that the operation does not take, or a conversion that would lose digits.
struct ONEPASS_API TypeError : Error {
  using Error::Error;
};

/// An argument of the right type that has no meaning, such as a step of zero.
struct ONEPASS_API ValueError : Error {
  using Error::Error;
};

/// An index outside its extent.
struct ONEPASS_API IndexError : Error {
  using Error::Error;
};

/// A name that a table does not have.
struct ONEPASS_API KeyError : Error {
  using Error::Error;
};

/// A formula that cannot be parsed.
struct ONEPASS_API SyntaxError : Error {
  using Error::Error;
};

/// A traced function that would not do what its C++ says.
struct ONEPASS_API TraceError : Error {
  using Error::Error;
};

/// A launch that breaks a rule of the thread model, such as a barrier that only some threads reach.
struct ONEPASS_API LaunchError : Error {
  using Error::Error;
};

/// A file that cannot be read or written, or whose contents cannot be understood.
struct ONEPASS_API IoError : Error {
  using Error::Error;
};

/// A size beyond what the library or the target can handle.
struct ONEPASS_API LimitError : Error {
  using Error::Error;
};

/// Host or device memory ran out.
struct ONEPASS_API MemoryError : Error {
  using Error::Error;
};

/// A target that is missing or has failed.
struct ONEPASS_API DeviceError : Error {
  using Error::Error;
};

}  // namespace onepass
