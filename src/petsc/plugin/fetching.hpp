// Fetches from PETSc what the adapter takes.
#pragma once

#include <petscpc.h>

#include <exception>

#include "petsc/adapter.hpp"

namespace sparsa::plugin {

/// An error that PETSc has already reported.
struct Raised : std::exception {
  explicit Raised(PetscErrorCode code) : code(code) {}
  PetscErrorCode code;
};

inline void check(PetscErrorCode code) {
  if (code != 0) throw Raised(code);
}

template <class Object>
PetscObject object_of(Object object) {
  return reinterpret_cast<PetscObject>(object);
}

/// A vector's elements on the host, for as long as this lives.
class Elements {
 public:
  enum class Access { read, write };
  Elements(Vec vector, Access access);
  Elements(const Elements&) = delete;
  Elements& operator=(const Elements&) = delete;
  ~Elements();
  View view() const;

 private:
  Vec vector_;
  Access access_;
  PetscScalar* data_ = nullptr;
  PetscInt size_ = 0;
};

/// What a program has told the preconditioner itself.
struct Told {
  /// 0 if there are no coordinates.
  PetscInt axes = 0;
  std::vector<PetscReal> coordinates;
  std::vector<std::vector<PetscInt>> fields;
};

bool has_entries(Mat a);
std::vector<PetscInt> indices_of(IS set);

/// Those that begin with the preconditioner's prefix and "sparsa_", by the rest of their names.
std::map<std::string, std::string> fetch_options(PC pc);

/// Collective. `a` is one of the preconditioner's two matrices.
void hand_over_system(PC pc, Mat a, const Told& told, detail::PetscAdapter& adapter);

}  // namespace sparsa::plugin
