// When auto switches, at the prices of both devices, and its guess at the size of the factors.
#include <sparsa/gallery.hpp>

#include "direct/direct.hpp"
#include "ranks_support.hpp"
#include "solve/select/fallback_policy.hpp"

TEST_SUITE_BEGIN("choosing");

namespace choosing {
namespace {

using namespace sparsa;
using namespace sparsa::detail;
using support::on_each_device;

const Candidate multigrid{{bicgstab_method, amg_type}};
const Candidate factors{{direct_method, direct_type}};

/// For a matrix of seven entries to a row, whose factors have this price once it is ordered.
FallbackPolicy policy_for(std::vector<Candidate> candidates, double rows, bool on_gpu,
                          double direct_price, Outlook outlook = {}) {
  FallbackPolicy policy(
      {std::move(candidates), "", "", outlook},
      Costs({.rows = rows, .entries = 7 * rows, .on_gpu = on_gpu}),
      {[] { return std::nullopt; }, [] { return false; }, [direct_price] { return direct_price; }});
  policy.open();
  policy.begin_solve();
  return policy;
}

/// Runs the present choice without gain until it is left. Returns its iterations, or 0.
Index stall(FallbackPolicy& policy, bool checking = false) {
  for (Index done = 1; done < 100'000; ++done) {
    if (policy.outpaced({done, INFINITY}, checking)) return policy.advance(Reason::slow) ? done : 0;
  }
  return 0;
}

}  // namespace

TEST_CASE("a run that gains nothing costs a fraction of the factors, and is not resumed") {
  for (const bool on_gpu : {false, true}) {
    const Costs costs({.rows = 1e6, .entries = 7e6, .on_gpu = on_gpu});
    const double price = costs.direct_guess();
    FallbackPolicy policy = policy_for({multigrid, factors}, 1e6, on_gpu, price);
    const auto wasted = static_cast<double>(stall(policy)) * costs.iteration(multigrid);
    CHECK(policy.choice().is_direct());
    CHECK(wasted < 0.5 * price);
    policy.begin_solve();
    CHECK(policy.choice().is_direct());
  }
}

TEST_CASE("two candidates that stall do not take turns") {
  const Candidate weaker{{bicgstab_method, jacobi_type}};
  FallbackPolicy policy = policy_for({multigrid, weaker}, 1e5, false, INFINITY);
  CHECK(stall(policy) > 0);
  CHECK(policy.choice() == weaker);
  CHECK(stall(policy) == 0);
  CHECK(policy.choice() == weaker);
}

TEST_CASE("a short plateau in the check of the error is no reason to factor on a GPU") {
  const Costs costs({.rows = 1e4, .entries = 7e4, .on_gpu = true});
  const Candidate cg{{cg_method, amg_type}};
  FallbackPolicy policy =
      policy_for({cg, factors}, 1e4, true, costs.direct(1e6, 1e9), {.at_home = true});
  CHECK(stall(policy, true) > 60);
}

TEST_CASE("schwarz is taken only if the factors do not fit") {
  const Candidate schwarz{{bicgstab_method, Node("schwarz")}, false, false, true};
  for (const double price : {1e4, HUGE_VAL}) {
    FallbackPolicy policy = policy_for({multigrid, schwarz, factors}, 1e5, false, price);
    CHECK(stall(policy) > 0);
    CHECK(policy.choice() == (std::isinf(price) ? schwarz : factors));
  }
}

TEST_CASE("the guess at the fill tells a line, a sheet and a solid apart") {
  on_each_device([](Device device) {
    for (const auto& grid : {std::vector<Index>{27'000}, {164, 164}, {30, 30, 30}}) {
      const Csr a = gallery::poisson(grid).to(device);
      const std::optional<FillGuess> guess = guess_fill(*matrix_of(a).pattern);
      REQUIRE(guess);
      const auto entries = static_cast<double>(estimate_factors(matrix_of(a)).entries);
      CHECK(guess->flat == (grid.size() < 3));
      // Fronts are padded by some entries to a row.
      CHECK(guess->entries + 5 * double(a.rows()) > entries / 5);
      CHECK(guess->entries < entries * 3);
      CHECK(!guess->expands);
    }
  });
}

}  // namespace choosing

TEST_SUITE_END();
