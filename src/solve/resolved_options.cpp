#include "solve/resolved_options.hpp"

#include <cstdlib>

#include "analysis/finite_copy.hpp"
#include "core/message.hpp"
#include "device/dispatch.hpp"
#include "operator/given_operator.hpp"

namespace sparsa::detail {
namespace {

Block take_modes(ConstView modes, const char* name, const Matrix& a) {
  if (modes.rows != a.rows()) {
    fail(name, " is ", shape_text(modes), ", but its vectors are its columns and the matrix has ",
         a.rows(), " rows");
  }
  if (modes.cols < 1 || modes.cols > AmgSettings::max_modes) {
    fail(name, " must have from 1 to ", AmgSettings::max_modes, " columns, but has ", modes.cols);
  }
  return finite_copy(modes, name, a.device(), widened(a.dtype));
}

/// The unknowns for each node, as the number of nodes implies them. A node that lies on two ranks
/// has its coordinates on either.
int block_size_for(ConstView coordinates, Index rows, Index stated, const HaloPtr& halo) {
  const Index axes = coordinates.cols;
  if (axes != 2 && axes != 3) {
    fail("coordinates must have a row of 2 or 3 for each node, but is ", shape_text(coordinates));
  }
  const Index with_rotations = axes == 2 ? 3 : 6;
  const Index all_nodes = sum_over(halo, coordinates.rows);
  const Index all_rows = sum_over(halo, rows);
  bool at_fault = true;
  for (const Index size : {axes, with_rotations}) {
    if (stated != 0 && stated != size) continue;
    const bool near = std::abs(coordinates.rows * size - rows) < size;
    if (all_nodes * size == all_rows && most_over(halo, !near) == 0) return static_cast<int>(size);
    at_fault = at_fault && !near;
  }
  // The ranks whose own numbers are right leave the error to those whose are not.
  if (most_over(halo, at_fault) && !at_fault) sum_over(halo, 0);
  if (!at_fault && halo) {
    fail("the ranks have coordinates of ", all_nodes, " nodes in all, which does not suit ",
         all_rows, " rows; give a node that lies on two ranks to only one");
  }
  fail("coordinates is ", shape_text(coordinates), " but the matrix has ", rows, " rows",
       stated > 0 ? join(" and block_size is ", stated) : "", "; each node must have ", axes,
       " unknowns, or ", with_rotations, " with rotations");
}

std::optional<NullVectors> take_nullspace(const SolverOptions& options, const Matrix& a) {
  // Loose enough for values that were printed, or vectors that were computed.
  const auto tolerance = [&](Dtype dtype) {
    return is_single(dtype) || is_single(a.dtype) ? 1e-5 : 1e-8;
  };
  if (const Dense* vectors = std::get_if<Dense>(&options.nullspace)) {
    return NullVectors{take_modes(*vectors, "nullspace", a), tolerance(vectors->dtype())};
  }
  const auto& name = std::get<std::string>(options.nullspace);
  if (name == "none") return std::nullopt;
  if (name == "constant") return NullVectors{{}, tolerance(a.dtype)};
  // Unasked, a matrix that is only nearly singular must not pass for singular.
  return NullVectors{{}, kernels::zero_sum_tolerance(is_single(a.dtype)), true};
}

std::optional<LinearOperator> take_inverse(const SolverOptions& options, const Matrix& a) {
  const auto* given = std::get_if<LinearOperator>(&options.preconditioner);
  if (given == nullptr) return std::nullopt;
  check_square(*given, "the preconditioner");
  if (given->rows() != a.rows()) {
    fail("the preconditioner has ", given->rows(), " rows but the matrix has ", a.rows());
  }
  if (given->dtype() != a.dtype) {
    fail<TypeError>("the preconditioner is ", name_of(given->dtype()), " but the matrix is ",
                    name_of(a.dtype));
  }
  if (given->device() != a.device()) {
    fail("the preconditioner is on ", given->device().name(), " but the solver works on ",
         a.device().name());
  }
  return *given;
}

void require_no_entries_needed(const ResolvedOptions& resolved) {
  const auto refuse = [](const auto&... what) {
    fail(what..., " needs the entries of a matrix, and an operator has none");
  };
  if (resolved.method == "direct") refuse("method \"direct\"");
  if (!resolved.inverse && resolved.preconditioner != "auto" && resolved.preconditioner != "none") {
    refuse("preconditioner \"", resolved.preconditioner, "\"");
  }
  if (resolved.nullspace && !resolved.nullspace->tentative) refuse("the option nullspace");
}

AmgSettings settings_of(const SolverOptions& options, const Matrix& a, const HaloPtr& halo) {
  AmgSettings settings;
  settings.halo = halo;
  if (options.coarsening == "aggregation") settings.coarsening = Coarsening::aggregation;
  if (options.coarsening == "unsmoothed") settings.coarsening = Coarsening::unsmoothed;
  if (options.coarsening == "classical") settings.coarsening = Coarsening::classical;
  if (options.smoother == "chebyshev") settings.smoother = Smoother::chebyshev;
  if (options.smoother == "l1_jacobi") settings.smoother = Smoother::l1_jacobi;
  settings.double_precision = options.precision == "double";
  settings.expects_refresh = options.reuse == "refresh";

  if (const Index rows = sum_over(halo, a.rows());
      options.block_size > 0 && rows % options.block_size != 0) {
    fail("block_size is ", options.block_size, ", which does not divide the matrix's ", rows,
         " rows");
  }
  settings.block_size = static_cast<int>(options.block_size);
  if (options.near_nullspace && options.coordinates) {
    fail("near_nullspace and coordinates both give multigrid its modes; pass only one");
  }
  if (options.near_nullspace) {
    settings.near_nullspace = take_modes(*options.near_nullspace, "near_nullspace", a);
  }
  if (options.coordinates) {
    settings.block_size = block_size_for(*options.coordinates, a.rows(), options.block_size, halo);
    settings.coordinates =
        finite_copy(*options.coordinates, "coordinates", a.device(), Dtype::float64);
  }
  if (settings.coarsening == Coarsening::classical &&
      (options.coordinates || settings.near_nullspace.view.cols > 1)) {
    fail("classical coarsening keeps only one mode, but ",
         options.coordinates ? "coordinates" : "near_nullspace", " gives several; use aggregation");
  }
  return settings;
}

Reuse reuse_of(const std::string& name) {
  if (name == "keep") return Reuse::keep;
  if (name == "refresh") return Reuse::refresh;
  return name == "rebuild" ? Reuse::rebuild : Reuse::automatic;
}

}  // namespace

ResolvedOptions::ResolvedOptions(const Matrix& a, const SolverOptions& options,
                                 std::optional<LinearOperator> product, HaloPtr halo)
    : halo(std::move(halo)),
      rows(sum_over(this->halo, a.rows())),
      product(std::move(product)),
      inverse(take_inverse(options, a)),
      method(options.method),
      preconditioner(inverse ? "operator" : std::get<std::string>(options.preconditioner)),
      restart(options.restart),
      nullspace(take_nullspace(options, a)),
      amg(settings_of(options, a, this->halo)),
      reuse(reuse_of(options.reuse)),
      may_promote(options.precision == "auto") {
  if (method == "direct" && preconditioner != "auto" && preconditioner != "none") {
    fail("method \"direct\" takes no preconditioner; leave that option out");
  }
  if (this->product) require_no_entries_needed(*this);
  if (nullspace && !options.near_nullspace && !options.coordinates &&
      (nullspace->count() == 1 || amg.coarsening != Coarsening::classical)) {
    amg.near_nullspace = nullspace->vectors;
  }
}

}  // namespace sparsa::detail
