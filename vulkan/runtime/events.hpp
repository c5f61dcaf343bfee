// Marks in a device's order of work.
#pragma once

#include "runtime/gpu.hpp"

namespace sparsa::vulkan {

void record_event(Gpu& gpu, void* stream, void** event);
void free_event(Gpu& gpu, void* event);
void poll_event(Gpu& gpu, void* event, int wait, int* done);
void time_events(Gpu& gpu, void* start, void* end, double* seconds);

}  // namespace sparsa::vulkan
