#include "batch/fallback_policy.hpp"

#include <algorithm>
#include <utility>

#include "batch/alone.hpp"
#include "dense/views.hpp"
#include "device/dispatch.hpp"
#include "device/launch.hpp"
#include "sparse/sparse_data.hpp"

namespace sparsa::detail {
namespace {

using kernels::MemberMethod;
using kernels::MemberReason;
using kernels::MemberStatus;

/// The largest member that one team solves.
constexpr Index most_rows = kernels::MemberBand<double>::row_mask + 1;
constexpr Index most_entries = Index{1} << 19;
/// The arrays of one chunk, which may all have to be copied.
constexpr Index chunk_bytes = Index{1} << 29;
/// Factors come first under so many rows, or if they cost no more than so many iterations.
constexpr Index few_rows = 64;
constexpr double few_iterations = 8;

template <class Void>
BasicView<Void> rows_of(BasicView<Void> view, Index first, Index count) {
  return view.transposed().columns(first, count).transposed();
}

kernels::MemberRows member_rows(ConstView view) {
  return {const_cast<void*>(view.data), view.row_stride};
}

template <class Test>
std::vector<int> members_with(const std::vector<MemberStatus>& statuses, const Test& test) {
  std::vector<int> members;
  for (int i = 0; i < std::ssize(statuses); ++i) {
    if (!statuses[i].converged && test(statuses[i].reason)) members.push_back(i);
  }
  return members;
}

bool is_final(MemberReason reason) {
  return reason == MemberReason::maxiter || reason == MemberReason::not_finite;
}

int as_int(Index count) { return static_cast<int>(std::min<Index>(count, kernels::largest_int)); }

}  // namespace

BatchFallbackPolicy::BatchFallbackPolicy(const Csr& pattern, BatchOptions options)
    : pattern_(pattern), options_(std::move(options)) {
  const Index rows = pattern.rows();
  if (rows == 0 || rows > most_rows || pattern.nnz() > most_entries) return;
  const Csr on_host = pattern.to(Device());
  const bool automatic = options_.method == MemberMethod::none;
  if (automatic || options_.method == MemberMethod::direct)
    band_ = band_layout(on_host, pattern.device());
  if (options_.method == MemberMethod::direct) return;

  budget_ = options_.given.maxiter.value_or(std::max<Index>(10 * rows, 1000));
  if (automatic) {
    // What the factors cost, in iterations.
    const double price = band_ ? band_->work / static_cast<double>(pattern.nnz() + 5 * rows) : 500;
    if (band_ && (rows < few_rows || price <= few_iterations)) return;
    budget_ = std::clamp<Index>(std::min(static_cast<Index>(4 * price), 2 * rows), 100, 2000);
  }
  krylov_ = krylov_layout(on_host, pattern.device());
}

std::vector<MemberStatus> BatchFallbackPolicy::solve(const BatchArrays& arrays) const {
  const Device device = pattern_.device();
  const Dtype dtype = arrays.x.dtype;
  const Index count = arrays.b.rows;
  const Index member_bytes = (arrays.values.cols + 3 * arrays.b.cols + 4) * size_of(dtype);
  const Index each = std::max<Index>(chunk_bytes / member_bytes, 1);
  const auto is_ready = [&](ConstView view) {
    return view.device == device && view.dtype == dtype && (view.cols <= 1 || view.col_stride == 1);
  };

  std::vector<MemberStatus> statuses;
  for (Index first = 0; first < count; first += each) {
    const Index size = std::min(each, count - first);
    std::vector<Block> copies;
    const auto ready = [&](ConstView whole) -> ConstView {
      const ConstView part = rows_of(whole, first, size);
      return is_ready(part) ? part : copies.emplace_back(packed_copy(part, device, dtype));
    };
    const View x = rows_of(arrays.x, first, size);
    const Block staged = is_ready(x) ? Block() : Block(device, dtype, size, x.cols);
    const std::vector<MemberStatus> part =
        solve_ready({ready(arrays.values), ready(arrays.b),
                     arrays.x0 ? std::optional(ready(*arrays.x0)) : std::nullopt,
                     is_ready(x) ? x : staged.view});
    if (!is_ready(x)) copy_unchecked(staged, x);
    statuses.insert(statuses.end(), part.begin(), part.end());
  }
  return statuses;
}

std::vector<MemberStatus> BatchFallbackPolicy::solve_ready(const BatchArrays& arrays) const {
  const Dtype dtype = arrays.x.dtype;
  if (pattern_.rows() == 0) {
    return std::vector(arrays.b.rows,
                       MemberStatus{.reason = MemberReason::tolerance, .converged = true});
  }
  Chunk chunk{pattern_.device(), dtype, {}, std::vector<MemberStatus>(arrays.b.rows)};
  kernels::BatchTask& task = chunk.task;
  task.b = member_rows(arrays.b);
  if (arrays.x0) task.guess = member_rows(*arrays.x0);
  task.x = member_rows(arrays.x);
  task.single = is_single(dtype);
  task.rtol = options_.given.rtol.value_or(-1);
  task.atol = options_.given.atol;
  task.residual_only = options_.residual_only;
  task.maxiter = as_int(options_.given.maxiter.value_or(kernels::largest_int));
  if (krylov_ || band_) attempt_by_teams(chunk, arrays.values);

  const std::vector<int> left = members_with(chunk.statuses, [&](MemberReason reason) {
    if (reason == MemberReason::open) return true;
    const bool explained =
        reason == MemberReason::singular || reason == MemberReason::precision_limit;
    return options_.method == MemberMethod::none && !is_final(reason) && !explained;
  });
  for (const int member : left) {
    const auto row = [&](auto view) { return view.transposed().columns(member); };
    attempt_alone(pattern_, options_.given,
                  {row(arrays.values), row(arrays.b),
                   arrays.x0 ? std::optional(row(*arrays.x0)) : std::nullopt, row(arrays.x)},
                  chunk.statuses[member]);
  }
  return std::move(chunk.statuses);
}

void BatchFallbackPolicy::attempt_by_teams(Chunk& chunk, ConstView values) const {
  const Assembly& assembly = Access::data(pattern_).assembly;
  Block summed;
  if (assembly.starts) {
    summed = Block(chunk.device, chunk.dtype, values.rows, pattern_.nnz());
    with_scalar(chunk.dtype, [&]<class T>(T) {
      const kernels::SumDuplicates<T> first{static_cast<const T*>(values.data),
                                            assembly.order.as<Index>(), assembly.starts.as<Index>(),
                                            summed.as<T>()};
      map(chunk.device, summed.view.size(),
          kernels::SumMemberDuplicates<T>{first, values.row_stride, pattern_.nnz()});
    });
    values = summed;
  }
  chunk.task.values = member_rows(values);

  const auto unsolved = [&] {
    return members_with(chunk.statuses, [](MemberReason reason) { return !is_final(reason); });
  };
  if (krylov_) {
    const MemberMethod method = options_.method;
    // With a stated method, nothing comes after the budget.
    if (method != MemberMethod::none) chunk.task.maxiter = as_int(budget_);
    chunk.task.last_resort = method != MemberMethod::none;
    const Index patience = band_ ? budget_ / 4 : std::max<Index>(2 * pattern_.rows(), 100);
    attempt_krylov(chunk, unsolved(), *krylov_, method, as_int(budget_), as_int(patience));
  }
  if (!band_) return;
  chunk.task.last_resort = options_.method == MemberMethod::direct;
  attempt_band(chunk, unsolved(), *band_, false);
  const auto singular = [](MemberReason reason) { return reason == MemberReason::singular; };
  attempt_band(chunk, members_with(chunk.statuses, singular), *band_, true);
}

}  // namespace sparsa::detail
