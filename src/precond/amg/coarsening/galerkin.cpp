#include "precond/amg/coarsening/galerkin.hpp"

#include "precond/amg/across_ranks.hpp"
#include "sparse/spgemm/host_triple_product.hpp"

namespace sparsa::detail {

// R comes first, since its sort needs much memory for a moment.
Galerkin::Galerkin(const BlockMatrix& a, const BlockMatrix& p, Index most_blocks) : r_(adjoint(p)) {
  // In one pass a hub's long row of P would be read for nearly every row of R.
  if (a.device().is_cpu() && p.scalar() && most_over(a.halo, p.nodes->longest_row) <= 64) {
    multiply_at_once(a, p, most_blocks);
  } else if (sum_over(a.halo, ap_.emplace(a, p).result().nodes->nnz) <= most_blocks) {
    coarse_ = rap_.emplace(r_, ap_->result()).result();
  }
}

void Galerkin::multiply_at_once(const BlockMatrix& a, const BlockMatrix& p, Index most_blocks) {
  if (a.halo) {
    rows_of_a_.emplace(*a.nodes, *a.halo, r_.halo);
    rows_of_p_.emplace(*p.nodes, *p.halo,
                       std::make_shared<const Halo>(rows_of_a_->columns(), a.device()));
  }
  const Matrix middle = with_rows(a, rows_of_a_).as_matrix();
  const TripleProduct made = host_triple_product(r_.as_matrix(), middle,
                                                 with_rows(p, rows_of_p_).as_matrix(), most_blocks);
  if (sum_over(a.halo, made.entries) > most_blocks) return;
  at_once_ = made.c;
  coarse_ = {at_once_.pattern, 1, 1, at_once_.dtype, at_once_.values};
  if (a.halo) coarse_ = settled(coarse_, rows_of_p_->columns());
}

void Galerkin::recompute(const BlockMatrix& a, const BlockMatrix& p) const {
  if (rap_) {
    ap_->recompute(a, p);
    rap_->recompute(r_, ap_->result());
    return;
  }
  const Matrix middle = with_rows(a, rows_of_a_).as_matrix();
  host_triple_product_values(r_.as_matrix(), middle, with_rows(p, rows_of_p_).as_matrix(),
                             at_once_);
}

}  // namespace sparsa::detail
