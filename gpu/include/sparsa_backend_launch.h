/* What a kernel's launch covers. It stands apart because nearly every file of the core needs it. */
#ifndef SPARSA_BACKEND_LAUNCH_H
#define SPARSA_BACKEND_LAUNCH_H

#include <stdint.h>

struct sparsa_launch {
  int64_t items;
  /* For sweeps. */
  int32_t columns;
  int32_t lanes;
  /* If set, a reduction leaves its totals here and does not finish. */
  double* totals;
  /* If not 0, it only finishes, from `totals`. */
  int32_t resume;
  /* If not 0, `totals` is host memory of this many bytes, and the launch waits to fill it. */
  int32_t host_bytes;
};

#endif
