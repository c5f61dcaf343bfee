#include "support/harness.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>

namespace bench {

Context::Context(const std::vector<std::string>& arguments) {
  for (const std::string& argument : arguments) {
    if (argument == "--rescale") {
      rescale_ = true;
    } else if (std::filesystem::is_regular_file(argument)) {
      files_.emplace_back(argument);
    } else {
      throw std::runtime_error(argument + " is neither a file nor --rescale");
    }
  }
  if (files_.empty()) throw std::runtime_error("give [--rescale] FILE.raw..., or use bench/run.py");
}

std::string Context::title(const std::string& subject, sparsa::Device device) const {
  return subject + (rescale_ ? ", float64, rescaled values, " : ", float64, ") +
         device.description();
}

void Context::for_each_problem(const std::function<void(const Problem&)>& body) const {
  for (const std::filesystem::path& file : files_) {
    Problem problem = read_problem(file);
    if (rescale_) rescale(problem);
    body(problem);
  }
}

double Context::compare(const Problem& problem, sparsa::ConstView ours,
                        std::span<const double> baseline, double limit) {
  const std::vector<double> result = sparsa::to_std_vector<double>(ours);
  double gap = 0;
  double size = 0;
  for (std::size_t i = 0; i < baseline.size(); ++i) {
    gap += (result.at(i) - baseline[i]) * (result[i] - baseline[i]);
    size += baseline[i] * baseline[i];
  }
  const double difference = std::sqrt(gap / size);
  if (!(difference <= limit)) disagreements_.push_back(problem.name);
  return difference;
}

double Context::disagree(const Problem& problem) {
  disagreements_.push_back(problem.name);
  return HUGE_VAL;
}

double seconds(sparsa::Device device, const std::function<void()>& work) {
  device.synchronize();
  const auto start = std::chrono::steady_clock::now();
  work();
  device.synchronize();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

double median(std::vector<double> figures) {
  std::ranges::sort(figures);
  return figures.at(figures.size() / 2);
}

std::vector<double> race(sparsa::Device device, int batches, int calls,
                         const std::vector<std::function<void()>>& contenders) {
  for (const auto& contender : contenders) contender();
  std::vector<std::vector<double>> times(contenders.size());
  for (int batch = 0; batch < batches; ++batch) {
    for (std::size_t i = 0; i < contenders.size(); ++i) {
      const double total = seconds(device, [&] {
        for (int call = 0; call < calls; ++call) contenders[i]();
      });
      times[i].push_back(total / calls);
    }
  }
  std::vector<double> medians(times.size());
  std::ranges::transform(times, medians.begin(), median);
  return medians;
}

}  // namespace bench
