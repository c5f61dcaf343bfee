// Registers -pc_type sparsa, when PETSc loads this library.
#include <petsc/private/pcimpl.h>
#include <petscksp.h>

#include <array>
#include <sstream>

#include "mpi/shim/linked_mpi.hpp"
#include "petsc/plugin/fetching.hpp"

namespace sparsa::plugin {
namespace {

using detail::PetscAdapter;

struct Data {
  Data(const detail::MpiLibrary* mpi, MPI_Comm comm) : adapter(mpi, detail::handle_bits(comm)) {}
  PetscAdapter adapter;
  Told told;
  /// Whether it has the KSP's own matrix, in place of another that is meant for preconditioners.
  bool takes_amat = false;
  /// Whether the KSP was to start from a guess, for after the solve.
  PetscBool guessed = PETSC_FALSE;
};

Data& data_of(PC pc) { return *static_cast<Data*>(pc->data); }

/// No exception may pass through PETSc.
template <class Work>
PetscErrorCode guarded(PC pc, const Work& work) {
  const auto raise = [&](PetscErrorCode code, const std::exception& error) {
    return PetscError(PetscObjectComm(object_of(pc)), __LINE__, "PCSPARSA", __FILE__, code,
                      PETSC_ERROR_INITIAL, "sparsa: %s", error.what());
  };
  try {
    work();
    return PetscErrorCode{};
  } catch (const Raised& error) {
    return error.code;
  } catch (const ValueError& error) {
    return raise(PETSC_ERR_ARG_WRONG, error);
  } catch (const TypeError& error) {
    return raise(PETSC_ERR_SUP, error);
  } catch (const std::exception& error) {
    return raise(PETSC_ERR_LIB, error);
  }
}

/// PETSc 3.23 changed the type of the second argument.
template <class Items>
PetscErrorCode set_from_options(PC pc, Items /*items*/) {
  return guarded(pc, [&] { data_of(pc).adapter.set_options(fetch_options(pc)); });
}

void hand_over(PC pc) {
  Data& data = data_of(pc);
  hand_over_system(pc, data.takes_amat && has_entries(pc->mat) ? pc->mat : pc->pmat, data.told,
                   data.adapter);
}

PetscErrorCode set_up(PC pc) {
  pc->failedreason = PC_NOERROR;
  return guarded(pc, [&] {
    check(PetscInfo(pc, "sparsa takes the matrix\n"));
    hand_over(pc);
  });
}

PetscErrorCode before_solve(PC pc, KSP ksp, Vec b, Vec x) {
  // A failure for one right-hand side says nothing of the next.
  pc->failedreason = PC_NOERROR;
  return guarded(pc, [&] {
    KSPType type = nullptr;
    check(KSPGetType(ksp, &type));
    check(PetscLogEventBegin(PC_SetUp, pc, nullptr, nullptr, nullptr));
    Data& data = data_of(pc);
    const bool amat = pc->mat != pc->pmat && data.adapter.replaces(type) && has_entries(pc->mat);
    // PETSc watches only the other matrix for changes.
    if (std::exchange(data.takes_amat, amat) || amat) hand_over(pc);
    data.adapter.serve(type);
    check(PetscLogEventEnd(PC_SetUp, pc, nullptr, nullptr, nullptr));

    check(KSPGetInitialGuessNonzero(ksp, &data.guessed));
    const Elements from(b, Elements::Access::read), to(x, Elements::Access::write);
    const bool starts = data.adapter.start(from.view(), to.view(), data.guessed);
    check(KSPSetInitialGuessNonzero(ksp, starts ? PETSC_TRUE : PETSC_FALSE));
  });
}

PetscErrorCode after_solve(PC pc, KSP ksp, Vec /*b*/, Vec /*x*/) {
  return KSPSetInitialGuessNonzero(ksp, data_of(pc).guessed);
}

template <bool transposed>
PetscErrorCode apply(PC pc, Vec b, Vec x) {
  return guarded(pc, [&] {
    PetscAdapter& adapter = data_of(pc).adapter;
    const Elements from(b, Elements::Access::read), to(x, Elements::Access::write);
    const PetscAdapter::Failure failure = adapter.apply(from.view(), to.view(), transposed);
    if (failure == PetscAdapter::Failure::none) return;
    pc->failedreason = failure == PetscAdapter::Failure::set_up ? PC_SETUP_ERROR : PC_SUBPC_ERROR;
    if (pc->erroriffailure) throw Error(adapter.complaint());
  });
}

PetscErrorCode view(PC pc, PetscViewer viewer) {
  return guarded(pc, [&] {
    PetscBool ascii = PETSC_FALSE;
    check(PetscObjectTypeCompare(object_of(viewer), PETSCVIEWERASCII, &ascii));
    std::istringstream lines(ascii ? data_of(pc).adapter.description() : "");
    for (std::string line; std::getline(lines, line);) {
      check(PetscViewerASCIIPrintf(viewer, "  %s\n", line.c_str()));
    }
  });
}

PetscErrorCode set_coordinates(PC pc, PetscInt axes, PetscInt nodes, PetscReal* coordinates) {
  return guarded(pc, [&] {
    data_of(pc).told.axes = axes;
    data_of(pc).told.coordinates.assign(coordinates, coordinates + Index{axes} * nodes);
  });
}

PetscErrorCode add_field(PC pc, const char* /*name*/, IS rows) {
  return guarded(pc, [&] { data_of(pc).told.fields.push_back(indices_of(rows)); });
}

/// The next matrix may have another size.
PetscErrorCode reset(PC pc) {
  return guarded(pc, [&] {
    data_of(pc).told = {};
    data_of(pc).adapter.release();
  });
}

PetscErrorCode destroy(PC pc) {
  delete static_cast<Data*>(std::exchange(pc->data, nullptr));
  return guarded(pc, [&] {
    check(PetscObjectComposeFunction(object_of(pc), "PCSetCoordinates_C", nullptr));
    check(PetscObjectComposeFunction(object_of(pc), "PCFieldSplitSetIS_C", nullptr));
  });
}

PetscErrorCode create(PC pc) {
  return guarded(pc, [&] {
    MPI_Comm comm = PetscObjectComm(object_of(pc));
    int size = 1;
    MPI_Comm_size(comm, &size);
    const detail::MpiLibrary mpi = detail::linked_mpi();
    pc->data = new Data(size > 1 ? &mpi : nullptr, comm);
    // Under a name that it replaces, PETSc would take the data for that type's.
    check(PetscObjectChangeTypeName(object_of(pc), "sparsa"));
    pc->ops->setfromoptions = set_from_options;
    pc->ops->setup = set_up;
    pc->ops->presolve = before_solve;
    pc->ops->postsolve = after_solve;
    pc->ops->apply = apply<false>;
    pc->ops->applytranspose = apply<true>;
    pc->ops->view = view;
    pc->ops->reset = reset;
    pc->ops->destroy = destroy;
    check(PetscObjectComposeFunction(object_of(pc), "PCSetCoordinates_C", set_coordinates));
    check(PetscObjectComposeFunction(object_of(pc), "PCFieldSplitSetIS_C", add_field));
  });
}

/// For programs that name a preconditioner in their code, where no option overrules it.
PetscErrorCode replace_stated_types() {
  std::array<char, 256> names{};
  PetscFunctionBegin;
  PetscCall(PetscOptionsGetString(nullptr, nullptr, "-pc_sparsa_replaces", names.data(),
                                  names.size(), nullptr));
  std::istringstream list(names.data());
  for (std::string name; std::getline(list, name, ',');) {
    PetscErrorCode (*known)(PC) = nullptr;
    PetscCall(PetscFunctionListFind(PCList, name.c_str(), &known));
    PetscCheck(known != nullptr, PETSC_COMM_WORLD, PETSC_ERR_ARG_UNKNOWN_TYPE,
               "-pc_sparsa_replaces: this PETSc has no preconditioner \"%s\"", name.c_str());
    PetscCall(PCRegister(name.c_str(), create));
  }
  PetscFunctionReturn(PetscErrorCode{});
}

}  // namespace
}  // namespace sparsa::plugin

/// PETSc looks for this by the library's name.
extern "C" SPARSA_API PetscErrorCode PetscDLLibraryRegister_sparsa_petsc() {
  const PetscErrorCode code = PCRegister("sparsa", sparsa::plugin::create);
  return code != PetscErrorCode{} ? code : sparsa::plugin::replace_stated_types();
}
