// A wheel holds its own copy of OpenMP's runtime, and PyTorch brings another. Idle threads spin, so
// two teams that take turns on the same cores run many times slower than one. A runtime that was
// made global before this library was loaded gets its calls anyway; this finds one that came later.
#pragma once

namespace sparsa::detail {

/// Entry points of GCC's runtime, which LLVM's and Intel's have too.
struct OpenmpRuntime {
  void (*parallel)(void (*body)(void*), void* context, unsigned threads, unsigned flags);
  int (*max_threads)();
  int (*team_size)();
  int (*thread_number)();
};

/// Looks for such a runtime, and keeps it once found. Null if there is none.
const OpenmpRuntime* find_later_openmp();

/// What has been found so far, without looking.
const OpenmpRuntime* later_openmp();

}  // namespace sparsa::detail
