#include "analysis/analysis.hpp"

#include <algorithm>
#include <cmath>
#include <iomanip>

#include "analysis/kernels/analysis_ranks.hpp"
#include "comm/overlap.hpp"
#include "core/message.hpp"
#include "device/dispatch.hpp"
#include "device/launch.hpp"

namespace sparsa::detail {
namespace {

using kernels::Mirror;
using kernels::RowKind;

bool mirrors_cancel(double sum) { return std::fmod(sum, 0x1p32) == 0; }

/// The order of assembly causes asymmetries of a few epsilons, and CG tolerates far more.
double asymmetry_tolerance(Dtype dtype) { return is_single(dtype) ? 1e-5 : 1e-12; }

/// The first entry that does not match its mirror image, or -1.
template <class T>
Index find_asymmetry(MatrixView a, const Analysis& known, Mirror against) {
  const Pattern& pattern = a.pattern;
  const RowKind* kinds = known.kinds.as<RowKind>();
  const double tolerance = asymmetry_tolerance(a.values.dtype);

  // The stretches of rows grow, so that a matrix that is far from Hermitian leaves early.
  for (Index first = 0, count = 4096; first < pattern.rows; first += count, count *= 32) {
    Extent stretch = pattern.row_extent();
    stretch.rows = std::min(count, pattern.rows - first);
    const kernels::FindAsymmetry<T> find{
        a.ref<T>(), known.diagonal.as<T>(), kinds, first, tolerance, against};
    if (const Index entry = reduce(pattern.device, stretch, find).flagged(0); entry >= 0)
      return entry;

    if (against == Mirror::conjugated && first == 0 && count < pattern.rows &&
        known.dirichlet_row >= 0) {
      const kernels::SumMirrors<T> sum{a.ref<T>(), kinds};
      if (mirrors_cancel(reduce(pattern.device, pattern.row_extent(), sum).value[0])) break;
    }
  }
  return -1;
}

/// The same for a rank's rows, whose mirror images are in those beside them. Sets `symmetric`, and
/// returns the text of the first over all ranks that is not conjugate to its image, or none.
template <class T>
std::string find_divided_asymmetry(MatrixView a, Analysis& known) {
  const Overlap overlap(a.pattern, *known.halo, known.halo, true);
  const Buffer values = overlap.values(packed_copy(a.values).buffer, {sizeof(T)});
  const auto around = std::make_shared<const Halo>(overlap.columns(), a.pattern.device);
  const Block diagonal = with_ghosts(around, known.diagonal);
  const Buffer kinds = with_ghosts(around, known.kinds, sizeof(RowKind));
  const auto find = [&](Mirror against) {
    const kernels::FindAsymmetry<T> kernel{
        {overlap.pattern()->ref(), values.as<T>()}, diagonal.as<T>(), kinds.as<RowKind>(), 0,
        asymmetry_tolerance(a.values.dtype),        against};
    return reduce(a.pattern.device, a.pattern.row_extent(), kernel).flagged(0);
  };
  if (kernels::complex_type<T>) known.symmetric = !most_over(known.halo, find(Mirror::plain) >= 0);
  const Index entry = find(Mirror::conjugated);
  const Halo& halo = *known.halo;
  if (entry < 0) return first_text(*halo.channel, "");
  const int mirror = halo.owner_of(halo.name_of(place_of(a.pattern, entry).second));
  const int rank = halo.channel->rank();
  return first_text(*halo.channel, join(a.entry_text(entry, known.halo), " on rank ", rank,
                                        mirror == rank ? "" : join(" (facing rank ", mirror, ")")));
}

/// Finds what depends on the order of the columns, which is not that of a rank's own numbers.
template <class T>
void inspect_across_ranks(MatrixView a, Analysis& known) {
  using Scan = kernels::ScanNamedRows<T>;
  const Buffer kinds = with_ghosts(known.halo, known.kinds, sizeof(RowKind));
  auto found = reduce(
      a.pattern.device, a.pattern.row_extent(),
      Scan{a.ref<T>(), known.halo->names(), kinds.as<RowKind>(), known.weights.as<double>()});
  found.value[Scan::mirror_sum] = std::fmod(found.value[Scan::mirror_sum], 0x1p32);
  found = over_ranks(known.halo, found);
  known.has_closed_head = found.value[Scan::closed_head] > 0;
  const bool exact = mirrors_cancel(found.value[Scan::mirror_sum]);
  known.asymmetry = exact ? "" : find_divided_asymmetry<T>(a, known);
  known.asymmetric_entry = known.asymmetry.empty() ? -1 : 0;
  if (!kernels::complex_type<T>) {
    known.symmetric = known.hermitian();
  } else if (exact) {
    const Block diagonal = with_ghosts(known.halo, known.diagonal);
    const kernels::FindAsymmetry<T> find{
        a.ref<T>(),   diagonal.as<T>(), kinds.as<RowKind>(), 0, asymmetry_tolerance(a.values.dtype),
        Mirror::known};
    const Index entry = reduce(a.pattern.device, a.pattern.row_extent(), find).flagged(0);
    known.symmetric = !most_over(known.halo, entry >= 0);
  }
}

}  // namespace

std::string MatrixView::entry_text(Index entry, const HaloPtr& halo) const {
  auto [row, column] = place_of(pattern, entry);
  if (halo) {
    row = halo->name_of(row);
    column = halo->name_of(column);
  }
  Scalar value;
  copy_unchecked(values.transposed().columns(entry), {&value, Dtype::complex128, {}, 1});
  const auto digits = std::setprecision(is_single(values.dtype) ? 7 : 15);
  return join("the entry at row ", row, ", column ", column, " (from 0) is ",
              is_complex(values.dtype) ? join(digits, value) : join(digits, value.real()));
}

void Analysis::assume_plain() {
  fill(weights, 1);
  kinds.fill(static_cast<unsigned char>(RowKind::coupled));
  coupling = INFINITY;
}

void Analysis::run(MatrixView a) {
  const Device device = a.pattern.device;
  saddle_point.reset();
  with_scalar(a.values.dtype, [&]<class T>(T) {
    using Scan = kernels::ScanRows<T>;
    auto entries =
        reduce(device, a.pattern.summary_extent(),
               Scan{a.ref<T>(), diagonal.as<T>(), weights.as<double>(), kinds.as<RowKind>()});
    if (const Index bad = entries.flagged(Scan::not_finite); bad >= 0) {
      fail("the matrix has a value that is not finite: ", a.entry_text(bad, halo));
    }
    entries = over_ranks(halo, entries);
    dominance = entries.value[Scan::dominance];
    const auto all_rows =
        static_cast<double>(std::max<Index>(halo ? halo->all() : a.pattern.rows, 1));
    opposed_share = entries.value[Scan::opposed] / all_rows;
    unbalanced_share = entries.value[Scan::imbalance] / all_rows;
    outweighed_share = entries.value[Scan::outweighed] / all_rows;
    coupling = entries.value[Scan::coupling];
    has_open_row = entries.value[Scan::imbalance] > 0;
    has_closed_head = entries.value[Scan::closed_head] > 0;
    stored_zeros = entries.value[Scan::stored_zeros];

    using Classify = kernels::ClassifyRows<T>;
    auto rows = reduce(device, {a.pattern.rows},
                       Classify{diagonal.as<T>(), weights.as<double>(), kinds.as<RowKind>()});
    if (halo) {
      for (int kind = Classify::dirichlet; kind <= Classify::negative_diagonal; ++kind) {
        const Index row = rows.flagged(kind);
        rows.value[kind] = 0;
        if (row >= 0) rows.flag(kind, halo->name_of(row));
      }
      rows = over_ranks(halo, rows);
    }
    largest_norm = rows.value[Classify::largest_norm];
    row_spread = rows.value[Classify::largest_weight] * largest_norm;
    contrast = row_spread;
    if (row_spread > 100) {
      const kernels::MeasureContrast<T> measure{diagonal.as<T>(), weights.as<double>()};
      const auto extremes = over_ranks(halo, reduce(device, {a.pattern.rows}, measure));
      contrast = std::max(1.0, extremes.value[0] * extremes.value[1]);
    }
    lone_rows = rows.value[Classify::lone_rows];
    dirichlet_row = rows.flagged(Classify::dirichlet);
    empty_row = rows.flagged(Classify::empty);
    zero_diagonal_row = rows.flagged(Classify::zero_diagonal);
    positive_diagonal_row = rows.flagged(Classify::positive_diagonal);
    negative_diagonal_row = rows.flagged(Classify::negative_diagonal);

    if (halo) return inspect_across_ranks<T>(a, *this);
    self_adjoint = mirrors_cancel(entries.value[Scan::mirror_sum]);
    asymmetric_entry = self_adjoint ? -1 : find_asymmetry<T>(a, *this, Mirror::conjugated);
    symmetric = kernels::complex_type<T>
                    ? find_asymmetry<T>(a, *this, hermitian() ? Mirror::known : Mirror::plain) < 0
                    : hermitian();
  });
}

}  // namespace sparsa::detail
