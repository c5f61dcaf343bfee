// Results as a Markdown table.
#pragma once

#include <string>
#include <vector>

namespace bench {

/// Prints each row as it comes, so that a run that is cut short keeps its results.
class Table {
 public:
  struct Column {
    std::string heading;
    /// A printf format for one double.
    const char* format = "%.1f";
    /// Whether the last row gives this column's geometric mean.
    bool mean = false;
  };

  Table(const std::string& title, std::vector<Column> columns);
  void add(const std::string& label, const std::vector<double>& figures);
  void print_means() const;

 private:
  std::vector<Column> columns_;
  std::vector<double> log_sums_;
  int rows_ = 0;
};

}  // namespace bench
