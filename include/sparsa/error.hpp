// The exceptions that the library throws. A call that rejects its input has changed nothing.
#pragma once

#include <sparsa/types.hpp>
#include <stdexcept>

namespace sparsa {

/// The base of them all. `what()` names the cause and the place.
class SPARSA_API Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A wrong shape, index, value, option or device, or a malformed file.
class SPARSA_API ValueError : public Error {
 public:
  using Error::Error;
};

/// A wrong element type.
class SPARSA_API TypeError : public Error {
 public:
  using Error::Error;
};

/// The system refused to open, read or write a file.
class SPARSA_API FileError : public Error {
 public:
  FileError(const std::string& message, int error_number)
      : Error(message), error_number_(error_number) {}
  /// The system's `errno`.
  int error_number() const { return error_number_; }

 private:
  int error_number_;
};

/// Host or device memory ran out. The message gives the size asked for.
class SPARSA_API MemoryError : public Error {
 public:
  using Error::Error;
};

/// A GPU that was asked for is not there, or a call to it failed.
class SPARSA_API DeviceError : public Error {
 public:
  using Error::Error;
};

}  // namespace sparsa
