// Starting CUDA on a thread of its own, while the caller works on the host.
#pragma once

namespace sparsa::detail {

/// Whoever asks for a GPU meanwhile waits for that start, and so does the end of the process. It
/// fails silently, as the next to ask learns why. Only the main thread's first call does anything.
void start_gpu_in_background();

}  // namespace sparsa::detail
