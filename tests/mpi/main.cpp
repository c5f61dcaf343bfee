// Run on four ranks, it tests the C and C++ interfaces on 1, 2, 3 and 4, on each back end.
#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <sparsa/gallery.hpp>
#include <sparsa/mpi.hpp>
#include <sparsa/spmv.hpp>

#include "check.h"

namespace {

using namespace sparsa;

template <class Exception, class Call>
std::string thrown_by(const Call& call) {
  try {
    call();
  } catch (const Exception& error) {
    return error.what();
  }
  return "nothing";
}

/// The first of several ranks gets no rows, and each later one more than the one before.
mpi::Matrix divided(const mpi::Ranks& ranks, const Csr& whole, Device device) {
  const auto cut = [&](Index rank) {
    const Index all = ranks.size() * (ranks.size() - 1);
    return all == 0 ? rank * whole.rows() : whole.rows() * rank * (rank - 1) / all;
  };
  const Index first = cut(ranks.rank()), rows = cut(ranks.rank() + 1) - first;
  const auto starts = to_std_vector<Index>(whole.offsets());
  const auto values = to_std_vector<double>(whole.values());
  const auto columns = to_std_vector<Index>(whole.columns());
  std::vector<Index> offsets;
  for (Index i = 0; i <= rows; ++i) offsets.push_back(starts[first + i] - starts[first]);
  const auto mine = [&](const auto& all) {
    return std::span(all).subspan(starts[first], offsets.back());
  };
  return {ranks, rows, whole.cols(), mine(values), mine(columns), offsets, 0, device};
}

void check_cpp_interface(MPI_Comm comm, const char* device) {
  MPI_Comm brief = MPI_COMM_NULL;
  MPI_Comm_dup(comm, &brief);
  const mpi::Ranks ranks = mpi::ranks(brief);
  MPI_Comm_free(&brief);

  // Its halos are too long for MPI to send before their receives are posted.
  const Csr whole = gallery::poisson({8, 40, 40});
  const mpi::Matrix a = divided(ranks, whole, ranks.device(device));
  Vector exact(whole.rows());
  for (Index i = 0; i < whole.rows(); ++i) exact.span<double>()[i] = static_cast<double>(i % 7);
  const Vector whole_b = whole * exact;
  const auto mine = [&](const Vector& all) {
    return all.span<double>().subspan(a.first_row(), a.rows());
  };
  Vector b(a.rows());
  a.multiply(mine(exact), b);
  CHECK(std::ranges::equal(b.span<double>(), mine(whole_b)));

  const SolverOptions options{.preconditioner = "amg", .device = device, .rtol = 1e-10};
  mpi::Solver solver(a, options);
  const bool last = ranks.rank() == ranks.size() - 1;
  const std::string said = thrown_by<ValueError>([&] { solver.solve(last ? Vector(1) : b); });
  const std::string blame = "rank " + std::to_string(ranks.size() - 1) + ": ";
  CHECK(said.starts_with(blame + "b has"));

  const Vector x = solver.solve(b);
  for (Index i = 0; i < a.rows(); ++i) CHECK(std::abs(x.span<double>()[i] - mine(exact)[i]) < 1e-7);
  Solver alone(whole, options);
  alone.solve(whole_b);
  CHECK(10 * solver.report().iterations <= 13 * alone.report().iterations + 20);
  CHECK(solver.device() == ranks.device(device));
}

}  // namespace

int main() {
  const std::string too_early = thrown_by<ValueError>([] { mpi::ranks(MPI_COMM_WORLD); });
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  CHECK(too_early == "MPI_Init has not been called");
  const mpi::Ranks world = mpi::ranks(MPI_COMM_WORLD);
  CHECK(world.size() == 4);

  std::vector<const char*> names{"cpu"};
  if (const char* named = std::getenv("SPARSA_TEST_GPU")) {
    names.push_back(named);
  } else if (why_no_gpu().empty()) {
    names.push_back(devices()[1].backend() == Backend::cuda ? "cuda" : "vulkan");
  } else {
    const char* required = std::getenv("SPARSA_REQUIRE_GPU");
    CHECK(required == nullptr || std::string(required) != "1");
    if (world.rank() == 0) std::printf("skipping the GPU: %s\n", why_no_gpu().c_str());
  }
  for (const int first_group : {1, 2, 4}) {
    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, world.rank() < first_group ? 0 : 1, 0, &comm);
    for (const char* name : names) {
      check_cpp_interface(comm, name);
      check_c_interface(comm, name);
    }
    MPI_Comm_free(&comm);
  }

  // These outlive MPI.
  mpi::Solver solver(divided(world, gallery::poisson({20}), Device::cpu()));
  MPI_Finalize();
  const std::string too_late = thrown_by<Error>([&] { solver.solve(Vector::ones(solver.rows())); });
  CHECK(too_late.ends_with("MPI_Finalize has been called"));
  if (world.rank() == 0) std::printf("passed on 1, 2, 3 and 4 ranks\n");
}
