// Y = A X against the fastest of cusparseSpMM's algorithms, for 8 and 32 columns in each layout.
#include "gpu/vendor/spmm.hpp"

#include <algorithm>
#include <array>

#include "support/harness.hpp"

using namespace sparsa;

namespace bench {
namespace {

struct Case {
  const char* name;
  Index columns;
  Layout layout;
};

constexpr std::array<Case, 4> cases{{{"8, by rows", 8, Layout::row_major},
                                     {"32, by rows", 32, Layout::row_major},
                                     {"8, by columns", 8, Layout::column_major},
                                     {"32, by columns", 32, Layout::column_major}}};

/// Column c is the right-hand side rotated by c places, so no two are alike. It is made on the
/// device, since the largest block has 2 GB.
Dense make_block(const Vector& rhs, Case shape) {
  Dense x = Dense::empty(rhs.size(), shape.columns, rhs.dtype(), rhs.device(), shape.layout);
  const auto rows = [](auto view, Index first, Index count) {
    return view.transposed().columns(first, count).transposed();
  };
  for (Index c = 0; c < shape.columns; ++c) {
    const View column = x.view().columns(c);
    const Index shift = c % rhs.size();
    const Index rest = rhs.size() - shift;
    copy(rows(rhs.view(), shift, rest), rows(column, 0, rest));
    copy(rows(rhs.view(), 0, shift), rows(column, rest, shift));
  }
  return x;
}

/// cuSPARSE's seconds, sparsa's, and the relative difference of their results.
std::array<double, 3> measure(const vendor::SpmmMatrix& theirs, const Csr& a, const Vector& rhs,
                              Case shape) {
  const Dense x = make_block(rhs, shape);
  Dense y(a.rows(), shape.columns, a.dtype(), a.device(), shape.layout);
  Dense baseline = y;

  std::vector<vendor::Spmm> candidates;
  for (const auto algorithm :
       {CUSPARSE_SPMM_CSR_ALG1, CUSPARSE_SPMM_CSR_ALG2, CUSPARSE_SPMM_CSR_ALG3}) {
    vendor::Spmm candidate(theirs, x, baseline, shape.layout, algorithm);
    if (candidate.supported()) candidates.push_back(std::move(candidate));
  }
  std::vector<std::function<void()>> heat;
  for (const vendor::Spmm& candidate : candidates) heat.emplace_back(std::cref(candidate));
  const std::vector<double> trial = race(a.device(), 1, 2, heat);
  const auto& best = heat.at(std::ranges::min_element(trial) - trial.begin());

  const auto times = race(a.device(), 5, 5, {best, [&] { spmm(1, a, x, 0, y); }});
  axpy(-1, baseline, y);
  return {times[0], times[1], nrm2(y) / nrm2(baseline)};
}

}  // namespace

void run(Context& context) {
  const Device device("cuda");
  std::vector<Table::Column> columns;
  for (const Case& shape : cases) {
    columns.push_back({std::string(shape.name) + ": cuSPARSE, µs", "%.0f"});
    columns.push_back({"sparsa, µs", "%.0f"});
    columns.push_back({shape.name, "%.2f", true});
  }
  columns.push_back({"Largest difference", "%.0e"});
  Table table(context.title("SpMM and its speed-up, by columns and layout", device), columns);

  context.for_each_problem([&](const Problem& problem) {
    const vendor::SpmmMatrix theirs(problem);
    const Csr a = problem.csr(device);
    const Vector rhs = Vector(problem.rhs).to(device);
    std::vector<double> figures;
    double largest = 0;
    for (const Case& shape : cases) {
      const auto [baseline, ours, difference] = measure(theirs, a, rhs, shape);
      figures.insert(figures.end(), {1e6 * baseline, 1e6 * ours, baseline / ours});
      largest = std::max(largest, difference <= 1e-12 ? difference : context.disagree(problem));
    }
    figures.push_back(largest);
    table.add(problem.name, figures);
  });
  table.print_means();
}

}  // namespace bench
