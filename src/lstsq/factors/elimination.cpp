#include "lstsq/factors/elimination.hpp"

#include <limits>

#include "core/poll.hpp"

namespace sparsa::detail {
namespace {

/// A pivot is at least this share of the largest in its row and in its column.
constexpr double pivot_share = 0.3;
constexpr double step_seconds = 5e-9;

/// Stands in the shifts for the rounding of a product, as a multiple of that product.
const std::array<double, Figure::samples>& rounding_shifts(Index position) {
  constexpr double size = 8 * std::numeric_limits<Extended>::epsilon() * 0x1p52;
  static const auto table = [] {
    std::array<std::array<double, Figure::samples>, 509> made{};
    for (Index i = 0; i < std::ssize(made); ++i) {
      for (int k = 0; k < Figure::samples; ++k) made[i][k] = size * scatter(i, k);
    }
    return made;
  }();
  return table[position % std::ssize(table)];
}

}  // namespace

Elimination::Elimination(const Matrix& a, const std::vector<double>& units, double epsilon,
                         double floor)
    : rows_(a.rows()),
      columns_(a.cols()),
      lengths_(a.rows()),
      counts_(a.cols()),
      step_of_column_(a.cols(), -1),
      slots_(a.cols(), -1),
      // In single precision there are few digits to spare.
      tolerance_((epsilon > 0x1p-30 ? 8 : 32) * epsilon),
      entries_(a.nnz()) {
  const kernels::CsrRef<double> given = a.ref<double>();
  const auto entry = [&](Index p) {
    return Extended{given.values[p]} * (units.empty() ? 1 : units[given.columns[p]]);
  };
  Extended largest = 0;
  for (Index p = 0; p < a.nnz(); ++p) largest = std::max(largest, std::abs(entry(p)));
  // The shifts are doubles, and are more likely to underflow than to overflow.
  result_.scale = largest > 0 ? std::scalbn(Extended{1}, 800 - std::ilogb(largest)) : 1;
  result_.cols = a.cols();
  floor_ = static_cast<double>(floor * result_.scale);

  for (int row = 0; row < a.rows(); ++row) {
    poll_at(row);
    lengths_[row] = given.length(row);
    rows_[row].values.reserve(lengths_[row]);
    for (Index p = given.begin(row); p < given.end(row); ++p) {
      Figure figure{entry(p) * result_.scale};
      for (int k = 0; k < Figure::samples; ++k) figure.shifts[k] = figure.size() * scatter(p, k);
      columns_[given.columns[p]].push_back({row, rows_[row].size()});
      ++counts_[given.columns[p]];
      rows_[row].add(given.columns[p], figure);
    }
  }
  for (int column = 0; column < a.cols(); ++column) enqueue(column);
}

bool Elimination::advance(double seconds, Index most) {
  announce({.name = "factorising"});
  while (!queue_.empty()) {
    const double taken =
        static_cast<double>(steps_) * step_seconds + static_cast<double>(entries_) * entry_seconds;
    if (taken > seconds || entries_ > most) return false;
    const auto [count, column] = queue_.top();
    queue_.pop();
    if (!is_live(column) || count != counts_[column]) continue;
    poll();
    if (const std::optional<Place> pivot = find_pivot(column)) {
      eliminate(*pivot);
      if (is_live(column)) enqueue(column);
    }
  }
  return true;
}

double Elimination::clean_chosen() {
  Index under = 0;
  Index near = 0;
  for (const Figure* figure : chosen_) {
    const double limit = tolerance_ * figure->doubt();
    if (figure->size() < limit) {
      ++under;
    } else if (figure->size() < 8 * limit) {
      ++near;
    }
  }
  // Entries near the threshold follow the majority of their line: either they are rounding errors
  // whose samples are small by chance, or the whole line is small but real.
  const double tolerance = near == 0 ? tolerance_ : tolerance_ * (near <= under ? 8 : 0.125);
  double largest = 0;
  for (Figure* figure : chosen_) {
    if (figure->size() <= tolerance * figure->doubt()) {
      dropped_ |= figure->value != 0;
      *figure = {};
    }
    largest = std::max(largest, figure->size());
  }
  steps_ += 2 * std::ssize(chosen_);
  return largest;
}

std::optional<Elimination::Place> Elimination::best_in_column(int column) {
  std::vector<Place>& places = columns_[column];
  std::erase_if(places, [&](Place place) { return lengths_[place.row] < 0; });
  chosen_.clear();
  for (const Place place : places) chosen_.push_back(&at(place));
  const double largest = clean_chosen();
  if (largest <= floor_) return std::nullopt;
  return std::ranges::min(places, {}, [&](Place place) {
    const double size = at(place).size();
    return std::tuple(size < pivot_share * largest, lengths_[place.row], -size);
  });
}

// Rook pivoting: each move is to a larger entry.
std::optional<Elimination::Place> Elimination::find_pivot(int column) {
  while (const std::optional<Place> place = best_in_column(column)) {
    FigureRow& row = rows_[place->row];
    chosen_.clear();
    for (int p = 0; p < row.size(); ++p) {
      if (is_live(row.columns[p])) chosen_.push_back(&row.values[p]);
    }
    steps_ += row.size() / 4;
    const double largest = clean_chosen();
    if (largest > 0 && at(*place).size() >= pivot_share * largest) return place;
    for (int p = 0; p < row.size() && at(*place).value != 0; ++p) {
      if (is_live(row.columns[p]) && row.values[p].size() == largest) column = row.columns[p];
    }
  }
  return std::nullopt;
}

void Elimination::eliminate(Place pivot) {
  const FigureRow& row = rows_[pivot.row];
  const int column = row.columns[pivot.position];
  step_of_column_[column] = static_cast<int>(result_.pivots.size());
  lengths_[pivot.row] = -1;
  directories_.erase(pivot.row);
  close_pivot_ |= at(pivot).size() < 30 * tolerance_ * at(pivot).doubt();

  FigureRow unit_row;
  for (int p = 0; p < row.size(); ++p) {
    const int other = row.columns[p];
    if (!is_live(other)) continue;
    --counts_[other];
    if (row.values[p].value == 0) continue;
    slots_[other] = unit_row.size();
    unit_row.add(other, row.values[p] / at(pivot));
  }
  for (const Place place : std::exchange(columns_[column], {})) {
    if (place.row == pivot.row) continue;
    --lengths_[place.row];
    if (at(place).value != 0 && unit_row.size() > 0) subtract(place, unit_row);
  }
  for (const int other : row.columns) {
    slots_[other] = -1;
    if (is_live(other)) enqueue(other);
  }

  unit_row.add(column, {1});
  result_.upper.push_back(std::move(unit_row));
  result_.pivots.push_back(at(pivot));
  result_.rows.push_back(pivot.row);
  result_.columns.push_back(column);
}

void Elimination::subtract(Place multiplier, const FigureRow& unit_row) {
  FigureRow& row = rows_[multiplier.row];
  targets_.assign(unit_row.size(), -1);
  if (row.size() > 256 + 32 * unit_row.size()) {
    std::unordered_map<int, int>& directory = directories_[multiplier.row];
    for (auto p = static_cast<int>(directory.size()); p < row.size(); ++p) {
      directory.emplace(row.columns[p], p);
    }
    for (int slot = 0; slot < unit_row.size(); ++slot) {
      const auto found = directory.find(unit_row.columns[slot]);
      if (found != directory.end()) targets_[slot] = found->second;
    }
    steps_ += 8 * Index{unit_row.size()};
  } else {
    for (int p = 0; p < row.size(); ++p) {
      if (slots_[row.columns[p]] >= 0) targets_[slots_[row.columns[p]]] = p;
    }
    steps_ += 8 + row.size() / 4;
  }

  const Figure factor = at(multiplier);
  const auto rough_factor = static_cast<double>(factor.value);
  for (int slot = 0; slot < unit_row.size(); ++slot) {
    if (targets_[slot] < 0) {
      const int column = unit_row.columns[slot];
      targets_[slot] = row.size();
      columns_[column].push_back({multiplier.row, row.size()});
      row.add(column, {});
      ++counts_[column];
      ++lengths_[multiplier.row];
      ++entries_;
    }
    const Figure& unit = unit_row.values[slot];
    const auto rough_unit = static_cast<double>(unit.value);
    const auto& rounding = rounding_shifts(++steps_);
    Figure& target = row.values[targets_[slot]];
    target.value -= factor.value * unit.value;
    for (int k = 0; k < Figure::samples; ++k) {
      target.shifts[k] -= factor.shifts[k] * rough_unit +
                          rough_factor * (unit.shifts[k] + rough_unit * rounding[k]);
    }
  }
}

Eliminated Elimination::take() {
  std::vector<int> step_of_row(rows_.size(), -1);
  for (int step = 0; step < std::ssize(result_.rows); ++step)
    step_of_row[result_.rows[step]] = step;
  result_.blurred = dropped_ && close_pivot_;
  result_.lower.resize(rows_.size());
  result_.rest.resize(rows_.size());
  for (Index i = 0; i < std::ssize(rows_); ++i) {
    poll_at(i);
    const FigureRow row = std::move(rows_[i]);
    const int own = step_of_row[i];
    for (int p = 0; p < row.size(); ++p) {
      const int step = step_of_column_[row.columns[p]];
      if (row.values[p].value == 0) continue;
      if (step < 0) {
        if (own < 0) result_.rest[i].add(row.columns[p], row.values[p]);
      } else if (own < 0 || step <= own) {
        result_.lower[i].add(step, row.values[p] / result_.pivots[step]);
      }
    }
  }
  return std::move(result_);
}

}  // namespace sparsa::detail
