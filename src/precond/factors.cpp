// A sparse factorisation as a preconditioner.
#include "direct/direct.hpp"
#include "precond/own_block.hpp"

namespace sparsa::detail {
namespace {

std::unique_ptr<Preconditioner> make_factors(const NodeSpec& /*node*/, const NodeSetup& setup) {
  return on_own_block(setup, [&](const Matrix& a) {
    return std::make_unique<Direct>(a, FactorizationOptions{.allow_singular = true},
                                    setup.factor_analysis);
  });
}

}  // namespace

constinit const PreconditionerType direct_type{.name = "direct",
                                               .built_on_structure = false,
                                               .profile = {.symmetry = Profile::Symmetry::kept,
                                                           .complex_symmetric = true,
                                                           .multilevel = true,
                                                           .products = 20},
                                               .make = make_factors};

}  // namespace sparsa::detail
