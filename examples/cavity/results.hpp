// What is made of a flow on the host, whose n is even.
#pragma once

#include "kernels.hpp"

namespace cavity {

/// Prints how far the centre lines are from the published steady flow.
void compare_with_published(const Velocity& flow);

/// Writes an SVG file: the streamlines, and the centre lines over the published points.
void draw(const Velocity& flow, const char* path);

}  // namespace cavity
