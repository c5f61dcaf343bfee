// The handle that streams and kernels share.
#pragma once

#include <sparsa/stream.hpp>

#include "capi/arguments.hpp"

struct sparsa_stream {
  sparsa::Stream value;
};
