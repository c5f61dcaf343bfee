// Callers' PTX and cubins, by the driver's interface.
#pragma once

#include <cstdint>

#include "sparsa_backend.h"

namespace sparsa::cuda {

void load_module(int device, const void* image, void** module);
void free_module(int device, void* module);
void find_function(int device, void* module, const char* name, sparsa_function* function);
void parameter_size(int device, void* function, std::int64_t position, std::int64_t* bytes);
void launch_function(int device, void* stream, void* function, const sparsa_grid* grid,
                     const void* const* arguments);

}  // namespace sparsa::cuda
