#include "loaded_mpi.hpp"

#include <dlfcn.h>

namespace sparsa::python {

detail::MpiLibrary loaded_mpi(const std::string& module,
                              const std::map<std::string, std::intptr_t>& facts) {
  void* const loaded = dlopen(module.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  const auto find = [&](const char* name) {
    void* const found = loaded != nullptr ? dlsym(loaded, name) : nullptr;
    return found != nullptr ? found : dlsym(RTLD_DEFAULT, name);
  };
  const auto take = [&](detail::MpiLibrary::Function& function) {
    function.address = find(function.name);
    if (function.address == nullptr) {
      throw Error(std::string("the MPI that mpi4py has loaded has no ") + function.name);
    }
  };
  detail::MpiLibrary mpi;
#define SPARSA_TAKE(function) take(mpi.function);
  SPARSA_MPI_FUNCTIONS(SPARSA_TAKE)
#undef SPARSA_TAKE
  mpi.handles_are_pointers = facts.at("handle_size") == sizeof(void*);
  mpi.byte = facts.at("byte");
  mpi.comm_null = facts.at("comm_null");
  mpi.errors_return = facts.at("errors_return");
  mpi.info_null = facts.at("info_null");
  mpi.any_source = static_cast<int>(facts.at("any_source"));
  mpi.comm_type_shared = static_cast<int>(facts.at("comm_type_shared"));
  mpi.source_position = static_cast<int>(facts.at("source_position"));
  return mpi;
}

}  // namespace sparsa::python
