#include "core/fork.hpp"

#include <omp.h>
#include <pthread.h>

#include <cstdlib>
#include <fstream>
#include <iterator>
#include <sstream>
#include <string>

#include "core/library_of.hpp"

namespace sparsa::detail {
namespace {

int depth = 0;
[[maybe_unused]] const int watching = pthread_atfork(nullptr, nullptr, [] { ++depth; });

/// Linux marks a process from its fork until its exec.
bool is_forked_copy() {
  constexpr unsigned long forked_without_exec = 0x40;
  std::ifstream file("/proc/self/stat");
  const std::string status(std::istreambuf_iterator<char>(file), {});
  // The flags are the seventh field after the name, which may itself hold spaces and brackets.
  std::istringstream fields(status.substr(status.rfind(')') + 1));
  std::string field;
  for (int i = 0; i < 7; ++i) fields >> field;
  return (std::strtoul(field.c_str(), nullptr, 10) & forked_without_exec) != 0;
}

bool openmp_was_loaded_earlier() {
  const link_map* runtime = library_of(reinterpret_cast<void*>(&omp_get_max_threads));
  for (const link_map* library = library_of(&depth); library != nullptr;
       library = library->l_prev) {
    if (library == runtime) return true;
  }
  return false;
}

/// A child may be the first to load this library, and find a runtime that its parent has used.
const bool loaded_in_child = openmp_was_loaded_earlier() && is_forked_copy();

}  // namespace

bool openmp_was_forked() { return depth > 0 || loaded_in_child; }

int fork_depth() { return depth; }

}  // namespace sparsa::detail
