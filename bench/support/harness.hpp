// What a benchmark is given, and how it measures. Each one defines `bench::run`.
#pragma once

#include <functional>
#include <span>

#include "support/problem.hpp"
#include "support/table.hpp"

namespace bench {

class Context {
 public:
  /// Takes `[--rescale] FILE.raw...`.
  explicit Context(const std::vector<std::string>& arguments);

  /// The heading of a table: what is measured, on which device and which values.
  std::string title(const std::string& subject, sparsa::Device device) const;

  /// Holds one problem in memory at a time.
  void for_each_problem(const std::function<void(const Problem&)>& body) const;

  /// |ours - baseline| / |baseline|. Above `limit` the run goes on, and ends as a failure.
  double compare(const Problem& problem, sparsa::ConstView ours, std::span<const double> baseline,
                 double limit);
  /// For a result of another shape or pattern. Returns infinity, as the difference.
  double disagree(const Problem& problem);
  const std::vector<std::string>& disagreements() const { return disagreements_; }

 private:
  bool rescale_ = false;
  std::vector<std::filesystem::path> files_;
  std::vector<std::string> disagreements_;
};

void run(Context& context);

/// The seconds that `work` takes, with the device idle before and after. On a GPU that covers the
/// baselines too, which use the same default stream.
double seconds(sparsa::Device device, const std::function<void()>& work);

double median(std::vector<double> figures);

/// The seconds of one call of each contender: the median over `batches` of `calls` calls, after a
/// call to warm up. The contenders take turns, so that a drift in the machine's speed hits all.
std::vector<double> race(sparsa::Device device, int batches, int calls,
                         const std::vector<std::function<void()>>& contenders);

}  // namespace bench
