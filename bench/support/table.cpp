#include "support/table.hpp"

#include <cmath>
#include <cstdio>

namespace bench {

Table::Table(const std::string& title, std::vector<Column> columns)
    : columns_(std::move(columns)), log_sums_(columns_.size()) {
  std::printf("\n%s\n\n| Problem |", title.c_str());
  for (const Column& column : columns_) std::printf(" %s |", column.heading.c_str());
  std::printf("\n|---|");
  for (std::size_t i = 0; i < columns_.size(); ++i) std::printf("--:|");
  std::printf("\n");
}

void Table::add(const std::string& label, const std::vector<double>& figures) {
  std::printf("| %s |", label.c_str());
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    std::printf(" ");
    std::printf(columns_[i].format, figures.at(i));
    std::printf(" |");
    log_sums_[i] += std::log(figures[i]);
  }
  std::printf("\n");
  std::fflush(stdout);
  ++rows_;
}

void Table::print_means() const {
  std::printf("| Geometric mean |");
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    std::printf(" ");
    if (columns_[i].mean) std::printf(columns_[i].format, std::exp(log_sums_[i] / rows_));
    std::printf(" |");
  }
  std::printf("\n");
}

}  // namespace bench
