// Included by sparsa.h in C++. It stands apart so that sparsa.h is still plain C once its
// preprocessor lines are removed, which is how cffi and LuaJIT read it.
#pragma once

#include <stdint.h>

#define SPARSA_C_LINKAGE
extern "C" {
#include "sparsa.h"
}
