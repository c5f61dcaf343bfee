#include "solve/nullspace.hpp"

#include <iomanip>

#include "core/message.hpp"
#include "dense/wide_blocks.hpp"
#include "device/dispatch.hpp"
#include "solve/kernels/nullspace.hpp"

namespace sparsa::detail {
namespace {

using kernels::PiecesRef;

template <class W>
PiecesRef<W> pieces_ref(const NullVectors& given, const ComponentLabels& parts,
                        const Buffer& shifts) {
  return {given.vectors.as<W>(), given.count(), parts.labels.as<int>(), shifts.as<int>()};
}

DividedParts find_parts(MatrixView a, const Analysis& analysis) {
  const Pattern& pattern = a.pattern;
  if (analysis.stored_zeros == 0) return label_parts(pattern, analysis.halo);
  // Labelling needs no order within a row.
  const Buffer links = Buffer::of<int>(pattern.device, pattern.nnz);
  with_scalar(a.values.dtype, [&]<class T>(T) {
    sweep(pattern.device, pattern.row_extent(),
          kernels::LinkColumns<T>{a.ref<T>(), links.as<int>()});
  });
  return label_parts(*make_pattern(pattern.rows, pattern.cols, pattern.nnz, pattern.offsets, links),
                     analysis.halo);
}

}  // namespace

Nullspace::Nullspace(MatrixView a, const Analysis& analysis, NullVectors given)
    : halo_(analysis.halo),
      given_(std::move(given)),
      dtype_(a.values.dtype),
      stored_zeros_(analysis.stored_zeros),
      parts_(find_parts(a, analysis)),
      pieces_(parts_.count * given_.count()) {
  if (pieces_ > kernels::largest_int) {
    fail("nullspace has ", given_.count(), " vectors and the matrix ", parts_.count,
         " connected parts; their product must be under 2^31");
  }
  if (ruled_out(analysis)) return;
  given_.vectors = with_ghosts(halo_, given_.vectors);
  const Device device = a.pattern.device;
  const Index rows = a.pattern.rows;
  const Extent extent{rows, given_.count()};
  shifts_ = Buffer::of<int>(device, pieces_).fill(PiecesRef<double>::blank_byte);
  null_ = Buffer::of<int>(device, pieces_);
  trial_ = Buffer::of<int>(device, pieces_);
  with_wide(dtype_, [&]<class W>(W) {
    sweep(device, extent, kernels::FindShifts<W>{pieces_ref<W>(given_, parts_, shifts_)});
  });
  parts_.take_least(shifts_.as<int>(), device, given_.count());
  test_pieces(a, analysis, null_);
  if (const int vector = missing_vector(); vector >= 0) {
    if (given_.tentative) return;
    fail(given_.vectors.buffer ? join("column ", vector, " (from 0) of nullspace")
                               : "the constant vector",
         " is not in the null space: there is no connected part of the matrix on which it is "
         "nonzero and A times it is zero to within ",
         given_.tolerance, "; leave it out, or give it as near_nullspace");
  }

  dimension_ = count_null_pieces();
  const Index entries = rows * given_.count();
  const Buffer offsets = Buffer::of<Index>(device, rows + 1);
  if (rows == 0) offsets.fill(0);
  const Buffer columns = Buffer::of<int>(device, entries);
  sweep(device, extent,
        kernels::PlacePieces{parts_.labels.as<int>(), offsets.as<Index>(), columns.as<int>()});
  const Matrix basis =
      allocate_values(make_pattern(rows, pieces_, entries, offsets, columns), widened(dtype_));
  basis.values.fill(0);
  basis_ = std::make_unique<MatrixOperator>(SpmvPlan(basis));
  orthonormalize();
}

void Nullspace::test_pieces(MatrixView a, const Analysis& analysis, const Buffer& null) const {
  null.fill(1);
  with_scalar(dtype_, [&]<class T>(T) {
    sweep(null.device(), a.pattern.row_extent(given_.count()),
          kernels::TestPieces<T>{a.ref<T>(), analysis.weights.as<double>(),
                                 pieces_ref<kernels::Wide<T>>(given_, parts_, shifts_),
                                 given_.tolerance, given_.tentative, analysis.diagonal.as<T>(),
                                 null.as<int>()});
  });
  parts_.take_least(null.as<int>(), null.device(), given_.count());
  map(null.device(), pieces_, kernels::ClearShifted{null.as<int>()});
}

bool Nullspace::ruled_out(const MatrixProperties& properties) const {
  return given_.tentative && parts_.all == 1 && properties.has_open_row;
}

Index Nullspace::count_null_pieces() const {
  const std::vector<int> null = fetch(null_.as<int>(), null_.device(), parts_.own * given_.count());
  return sum_over(halo_, std::ssize(null) - std::ranges::count(null, 0));
}

int Nullspace::missing_vector() const {
  const std::vector<int> null = fetch(null_.as<int>(), null_.device(), pieces_);
  for (int vector = 0; vector < given_.count(); ++vector) {
    Index piece = vector;
    while (piece < pieces_ && null[piece] == 0) piece += given_.count();
    if (!most_over(halo_, piece < pieces_)) return vector;
  }
  return -1;
}

bool Nullspace::fits(MatrixView a, const Analysis& analysis) const {
  if (analysis.stored_zeros != stored_zeros_) return false;
  if (ruled_out(analysis)) return empty();
  return null_ && vanishes_under(a, analysis);
}

bool Nullspace::vanishes_under(MatrixView a, const Analysis& analysis) const {
  test_pieces(a, analysis, trial_);
  const kernels::FindDifference<int> compare{null_.as<int>(), trial_.as<int>()};
  return over_ranks(halo_, reduce(null_.device(), {pieces_}, compare)).flagged(0) < 0;
}

// Gram-Schmidt, on all parts at once. The values of the basis are a row-major block of vectors.
void Nullspace::orthonormalize() {
  const Matrix& basis = basis_->matrix();
  const Device device = basis.device();
  const int count = given_.count();
  const View block{basis.values.as(), basis.dtype, device, basis.rows(), count, count, 1};
  const Block u(device, basis.dtype, basis.rows());
  const auto store = [&](int vector) {
    copy_unchecked(u, block.columns(vector));
    basis_->plan().refresh();
    adjoint_ = std::make_unique<MatrixOperator>(SpmvPlan(transposed(basis, true)));
    reserve(1);
  };

  with_wide(dtype_, [&]<class W>(W) {
    const PiecesRef<W> pieces = pieces_ref<W>(given_, parts_, shifts_);
    const auto normalize = [&](int vector, double least) {
      store(vector);
      map(device, basis.rows(),
          kernels::NormalizePieces<W>{pieces, elements<W>(coefficients(u)), vector, least * least,
                                      u.as<W>()});
    };
    for (int vector = 0; vector < count; ++vector) {
      map(device, basis.rows(), kernels::PickPieces<W>{pieces, null_.as<int>(), vector, u.as<W>()});
      if (vector > 0) {
        normalize(vector, 0);
        fill(block.columns(vector), 0);
        basis_->plan().refresh();
        // The second time removes what rounding left of the first.
        subtract_projection(u);
        subtract_projection(u);
      }
      // A piece that depends on those before it is dropped.
      normalize(vector, given_.tolerance);
      store(vector);
    }
  });
}

void Nullspace::reserve(int columns) {
  const Matrix& basis = basis_->matrix();
  basis_->reserve(columns);
  adjoint_->reserve(columns);
  if (coefficients_.buffer && coefficients_.view.cols == columns) return;
  coefficients_ = {};
  if (is_single(dtype_)) widened_ = Block(basis.device(), basis.dtype, basis.rows(), columns);
  coefficients_ = Block(basis.device(), basis.dtype, pieces_, columns);
}

ConstView Nullspace::coefficients(ConstView u) {
  adjoint_->apply(u, coefficients_);
  parts_.add_up(coefficients_.as<double>(), u.device,
                given_.count() * u.cols * (is_complex(dtype_) ? 2 : 1));
  return coefficients_;
}

ConstView Nullspace::counted(ConstView coefficients) const {
  return coefficients.transposed().columns(0, parts_.own * given_.count()).transposed();
}

void Nullspace::subtract_projection(View u) {
  basis_->plan().apply(-1, coefficients(u), 1, u, basis_->scratch());
}

void Nullspace::project(View u) {
  if (!is_single(u.dtype)) return subtract_projection(u);
  copy_unchecked(u, widened_);
  subtract_projection(widened_);
  copy_unchecked(widened_, u);
}

}  // namespace sparsa::detail
