// sparsa as PETSc's preconditioner: all that the plug-in and sparsa.petsc.PC share. They only fetch
// arrays and options from PETSc, so this needs neither its headers nor its library.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "mpi/transport.hpp"

namespace sparsa::detail {

/// A MatNullSpace: this rank's rows of its vectors.
struct PetscSpace {
  bool has_constant = false;
  std::vector<ConstView> vectors;
};

/// This rank's part of what PETSc knows, in contiguous arrays on the host.
struct PetscSystem {
  Index first_row = 0;
  Index all_columns = 0;
  /// Compressed rows, with columns numbered over all ranks.
  ConstView offsets;
  ConstView columns;
  ConstView values;
  Index block_size = 1;
  PetscSpace nullspace;
  PetscSpace near_nullspace;
  /// A row for each node.
  std::optional<ConstView> coordinates;
  /// The rows of each field, numbered over all ranks. Those in none form one more.
  std::vector<ConstView> fields;
};

/// The calls that change it are collective. Failures that PETSc reports by a converged reason are
/// returned, and the rest are thrown.
class SPARSA_API PetscAdapter {
 public:
  enum class Failure { none, set_up, solve };

  /// A rank that is alone needs no `mpi`.
  PetscAdapter(const MpiLibrary* mpi, std::uintptr_t comm);
  PetscAdapter(const PetscAdapter&) = delete;
  PetscAdapter& operator=(const PetscAdapter&) = delete;
  ~PetscAdapter();

  /// Adds options, by their names after "-sparsa_". Throws ValueError for a wrong one.
  void set_options(const std::map<std::string, std::string>& options);

  /// Copies the system, and notes how it differs from the last.
  void take(const PetscSystem& system);

  /// Frees the system and all that was made from it. The options stay.
  void release();

  /// Whether its answer is that of a KSP of this type. It should then take the KSP's own matrix,
  /// and not the one meant for preconditioners.
  bool replaces(const std::string& ksp_type) const;

  /// Sets up for a KSP of this type. PETSc tells it only when a solve begins, so `take` cannot.
  /// Without this call `apply` solves, which is right for any caller.
  void serve(const std::string& ksp_type);

  /// Returns whether the KSP is to start from x, which counts as zero unless `guessed`. If it needs
  /// a symmetric matrix, and Dirichlet rows have kept their columns, this solves those rows first.
  bool start(ConstView b, View x, bool guessed);

  /// x = M b, or the whole solve. After a failure x is infinite, as PETSc expects.
  Failure apply(ConstView b, View x, bool transposed);

  /// Why the latest set-up or `apply` failed, or empty.
  std::string complaint() const;
  /// Lines for -ksp_view.
  std::string description() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace sparsa::detail
