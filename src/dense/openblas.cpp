#include "dense/openblas.hpp"

#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>

#include <atomic>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <string>
#include <thread>

#include "core/object_lock.hpp"
#include "device/package_folders.hpp"

namespace sparsa::detail {
namespace {

/// As it is loaded, OpenBLAS starts a spinning thread for each further core that it may run on.
void* open_on_one_core(const std::string& file) {
  cpu_set_t allowed;
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  const bool narrowed = sched_getaffinity(0, sizeof allowed, &allowed) == 0 &&
                        sched_setaffinity(0, sizeof one, &one) == 0;
  void* const handle = dlopen(file.c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (narrowed) sched_setaffinity(0, sizeof allowed, &allowed);
  return handle;
}

bool open_blas_from(const std::string& file, const std::string& prefix, OpenBlas& library) {
  void* const handle = open_on_one_core(file);
  if (handle == nullptr) return false;
  const auto find = [&]<class Function>(Function*& function, const char* name) {
    function = reinterpret_cast<Function*>(dlsym(handle, (prefix + name).c_str()));
    return function != nullptr;
  };
  // Of the other builds, the serial one may not be called from several threads, and the one for
  // OpenMP would change the program's own count.
  constexpr int built_for_pthreads = 1;
  int (*threading)() = nullptr;
  return find(library.dgemm, "dgemm_") && find(library.zgemm, "zgemm_") &&
         find(library.threads, "openblas_get_num_threads") &&
         find(library.set_threads, "openblas_set_num_threads") &&
         find(threading, "openblas_get_parallel") && threading() == built_for_pthreads;
}

bool open_blas(OpenBlas& library) {
  const char* const hidden = std::getenv("SPARSA_HIDE_LIBRARIES");
  if (hidden != nullptr && std::strstr(hidden, "openblas") != nullptr) return false;
  std::vector<std::string> folders = package_folders();
  // A C program may use the library that lies in the Python package.
  if (Dl_info self{}; dladdr(reinterpret_cast<void*>(&open_on_one_core), &self) != 0) {
    const std::string path = self.dli_fname;
    if (const auto own = path.rfind("/sparsa/lib/"); own != std::string::npos) {
      folders.push_back(path.substr(0, own));
    }
  }
  for (const std::string& folder : folders) {
    const std::string file = folder + "/scipy_openblas32/lib/libscipy_openblas.so";
    if (open_blas_from(file, "scipy_", library)) return true;
  }
  return open_blas_from("libopenblas.so.0", "", library);
}

// Not a function-local static: a child forked during its initialisation would deadlock on the
// guard.
OpenBlas opened_blas;
enum class BlasSearch { pending, found, failed };
std::atomic<BlasSearch> blas_search = BlasSearch::pending;
ObjectLock opening_blas;

/// OpenBLAS has work space for twice this many threads, its own included, and prints beyond that.
constexpr int most_blas_calls = 64;
std::atomic<int> blas_calls = 0;
/// The program's count while it is lowered to 1, and otherwise 0.
std::atomic<int> programs_blas_threads = 0;
std::mutex changing_blas_threads;
std::atomic<int> forks_waiting = 0;

void hold_blas_for_fork() {
  ++forks_waiting;
  while (blas_calls > 0) std::this_thread::yield();
  changing_blas_threads.lock();
}

void release_blas_in_parent() {
  changing_blas_threads.unlock();
  --forks_waiting;
}

void release_blas_in_child() {
  changing_blas_threads.unlock();
  forks_waiting = 0;
  blas_calls = 0;
}

[[maybe_unused]] const int watching_blas =
    pthread_atfork(hold_blas_for_fork, release_blas_in_parent, release_blas_in_child);

}  // namespace

const OpenBlas* openblas() {
  if (blas_search == BlasSearch::pending) {
    const std::lock_guard lock(opening_blas);
    if (blas_search == BlasSearch::pending) {
      const bool found = !opening_blas.is_orphaned() && open_blas(opened_blas);
      blas_search = found ? BlasSearch::found : BlasSearch::failed;
    }
  }
  return blas_search == BlasSearch::found ? &opened_blas : nullptr;
}

OpenBlasCall::OpenBlasCall(const OpenBlas& library) : library_(library) {
  while (++blas_calls > most_blas_calls || forks_waiting > 0) {
    --blas_calls;
    while (blas_calls >= most_blas_calls || forks_waiting > 0) std::this_thread::yield();
  }
  if (programs_blas_threads == 0 && library_.threads() == 1) return;
  const std::lock_guard lock(changing_blas_threads);
  if (library_.threads() == 1) return;
  programs_blas_threads = library_.threads();
  library_.set_threads(1);
}

OpenBlasCall::~OpenBlasCall() {
  if (--blas_calls > 0 || programs_blas_threads == 0) return;
  const std::lock_guard lock(changing_blas_threads);
  if (blas_calls > 0 || programs_blas_threads == 0) return;
  library_.set_threads(programs_blas_threads);
  programs_blas_threads = 0;
}

}  // namespace sparsa::detail
