// The two types that make nothing from the matrix: the identity, and a caller's operator.
#include "operator/given_operator.hpp"
#include "operator/loans.hpp"
#include "precond/tree/type.hpp"

namespace sparsa::detail {
namespace {

class Identity final : public Preconditioner {
 public:
  bool refresh(const Matrix& /*a*/) override { return true; }
  void apply(ConstView x, View y) override { copy_block(x, y); }
};

std::unique_ptr<Preconditioner> make_given(const NodeSpec& node, const NodeSetup& setup) {
  const LinearOperator& given = node.given.value();
  if (Lender::behind(given)) return setup.loans.borrow(given);
  return std::make_unique<GivenOperator>(given);
}

/// The caller is trusted to give one that suits the method.
Profile profile_of_given(const NodeSpec& node) {
  return {.symmetry =
              node.given.value().hermitian() ? Profile::Symmetry::kept : Profile::Symmetry::unsure,
          .definite = Profile::Definite::always,
          .to_scale = false,
          .products = 4,
          .launches = 5,
          .setup_products = 20,
          .setup_launches = 60};
}

}  // namespace

constinit const PreconditionerType none_type{.name = "none",
                                             .needs = PreconditionerType::Needs::nothing,
                                             .built_on_structure = false,
                                             .profile = {.symmetry = Profile::Symmetry::kept,
                                                         .complex_symmetric = true,
                                                         .definite = Profile::Definite::always}};

constinit const PreconditionerType given_type{.name = "operator",
                                              .needs = PreconditionerType::Needs::nothing,
                                              .built_on_structure = false,
                                              .profile_of = profile_of_given,
                                              .make = make_given};

std::unique_ptr<Preconditioner> NodeSpec::make(const NodeSetup& setup) const {
  return type->make != nullptr ? type->make(*this, setup) : std::make_unique<Identity>();
}

}  // namespace sparsa::detail
