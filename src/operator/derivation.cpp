#include "operator/derivation.hpp"

#include "comm/new_numbers.hpp"
#include "comm/overlap.hpp"
#include "device/dispatch.hpp"
#include "device/kernels/elementwise.hpp"
#include "device/primitives.hpp"
#include "operator/kernels/diagonals.hpp"
#include "operator/kernels/subset.hpp"
#include "sparse/pattern_union.hpp"
#include "sparse/spgemm/product.hpp"

namespace sparsa::detail {
namespace {

Matrix with_copied_rows(const Matrix& a, const Overlap& overlap) {
  return {overlap.pattern(), a.dtype, overlap.values(a.values, {size_of(a.dtype)})};
}

Divided with_used_ghosts(const Matrix& a, const Numbering& columns) {
  const DividedPattern found = settle_ghosts(a.pattern, columns);
  return {{found.pattern, a.dtype, a.values}, found.halo};
}

/// A's pattern, in a numbering that has its ghosts and maybe more.
PatternPtr pattern_among(const Divided& a, const Numbering& columns) {
  const Buffer numbers = Buffer::of<int>(a.device(), a.nnz());
  renumber(a.pattern->columns, a.nnz(), 0, columns.own(), columns.numbers_of(a.halo->ghosts),
           numbers);
  return make_pattern(a.rows(), columns.known(), a.nnz(), a.pattern->offsets, numbers);
}

}  // namespace

const Divided& Derivation::like(const Divided& a) {
  return hold({allocate_values(a.pattern, a.dtype), a.halo});
}

void Derivation::step(std::function<void()> work) {
  work();
  steps_.push_back(std::move(work));
}

void Derivation::refresh(const Matrix& a) {
  matrices_.front().values = a.values;
  for (const auto& work : steps_) work();
}

const Divided& Derivation::product(const Divided& a, const Divided& b) {
  Matrix c;
  if (!a.halo) {
    const Product plan(a, b, c);
    steps_.emplace_back([plan, &a, &b, c] { plan.compute(a, b, c); });
    return hold({c});
  }
  const Overlap overlap(*b.pattern, *b.halo, a.halo);
  const Product plan(a, with_copied_rows(b, overlap), c);
  steps_.emplace_back(
      [plan, overlap, &a, &b, c] { plan.compute(a, with_copied_rows(b, overlap), c); });
  return hold(with_used_ghosts(c, overlap.columns()));
}

Block Derivation::product_diagonal(const Divided& a, const Divided& b) {
  const Block result(a.device(), a.dtype, a.rows());
  std::optional<Overlap> overlap;
  if (a.halo) overlap.emplace(*b.pattern, *b.halo, a.halo);
  step([&a, &b, overlap, result] {
    const Matrix right = overlap ? with_copied_rows(b, *overlap) : Matrix(b);
    with_scalar(a.dtype, [&]<class T>(T) {
      sweep(a.device(), a.pattern->row_extent(),
            kernels::ProductDiagonal<T>{a.ref<T>(), right.ref<T>(), result.as<T>()});
    });
  });
  return result;
}

const Divided& Derivation::adjoint(const Divided& a, bool conjugated) {
  if (!a.halo) {
    const Divided& flipped = hold({transposed(a, conjugated)});
    steps_.emplace_back([&a, conjugated, &flipped] { transpose_values(a, conjugated, flipped); });
    return flipped;
  }
  // With all the rows that reach a rank's own columns, the first rows of the adjoint are whole.
  const HaloPtr rows = rows_reaching_owners(*a.pattern, *a.halo);
  const Overlap overlap(*a.pattern, *a.halo, rows);
  const Matrix all = transposed(with_copied_rows(a, overlap), conjugated);
  steps_.emplace_back([&a, overlap, conjugated, all] {
    transpose_values(with_copied_rows(a, overlap), conjugated, all);
  });
  const Pattern& whole = *all.pattern;
  const Index own = a.halo->own();
  const Index nnz = fetch(whole.offsets.as<Index>() + own, whole.device);
  return hold(
      {{make_pattern(own, whole.cols, nnz, whole.offsets, whole.columns), a.dtype, all.values},
       rows});
}

const Divided& Derivation::sum(const Divided& a, double factor, const Divided& b) {
  HaloPtr halo;
  if (a.halo) {
    std::vector<Index> ghosts = a.halo->ghosts;
    ghosts.insert(ghosts.end(), b.halo->ghosts.begin(), b.halo->ghosts.end());
    halo = std::make_shared<const Halo>(a.halo->reading(ghosts), a.device());
  }
  const PatternUnion plan =
      halo ? unite(pattern_among(a, *halo), pattern_among(b, *halo)) : unite(a.pattern, b.pattern);
  const Divided& c = hold({allocate_values(plan.pattern, a.dtype), halo});
  step([plan, &a, factor, &b, &c] { add_values(plan, 1, a, factor, b, c); });
  return c;
}

const Divided& Derivation::part(const Divided& a, const Subset& rows, const Subset& columns) {
  const Device device = a.device();
  const NewNumbers numbers(a.halo, columns.numbers(), columns.size());
  const Buffer offsets = Buffer::of<Index>(device, rows.size() + 1);
  Extent extent = a.pattern->row_extent();
  extent.rows = rows.size();
  sweep(device, extent,
        kernels::CountPartRows{a.pattern->ref(), rows.members().as<int>(), numbers.data(),
                               offsets.as<Index>()});
  const Index nnz = scan(offsets, rows.size());
  const Matrix c = allocate_values(
      make_pattern(rows.size(), numbers.known(), nnz, offsets, Buffer::of<int>(device, nnz)),
      a.dtype);
  const auto copy = [&a, members = rows.members(), numbers, extent, offsets,
                     values = c.values](int* listed) {
    with_scalar(a.dtype, [&]<class T>(T) {
      teams(a.device(), extent,
            kernels::FillPartRows<T>{a.ref<T>(), members.as<int>(), numbers.data(),
                                     offsets.as<Index>(), listed, values.as<T>()});
    });
  };
  copy(c.pattern->columns.as<int>());
  steps_.emplace_back([copy] { copy(nullptr); });
  return hold(a.halo ? with_used_ghosts(c, *numbers.numbering()) : Divided{c});
}

const Divided& Derivation::scaled(const Block& left, const Divided& a, const Block& right) {
  const Divided& c = like(a);
  step([left, &a, right, &c] {
    const Block known = with_ghosts(a.halo, right);
    with_scalar(a.dtype, [&]<class T>(T) {
      sweep(a.device(), a.pattern->row_extent(),
            kernels::ScaleBothSides<T>{a.ref<T>(), left.as<T>(), known.as<T>(), c.values.as<T>()});
    });
  });
  return c;
}

const Divided& Derivation::diagonal(const Block& elements) {
  const View given = elements.view;
  const Buffer offsets = Buffer::of<Index>(given.device, given.rows + 1);
  map(given.device, given.rows + 1, kernels::Sequence{offsets.as<Index>()});
  const Block columns = packed_copy({offsets.as(), Dtype::int64, given.device, given.rows},
                                    given.device, Dtype::int32);
  const HaloPtr& whole = source().halo;
  return hold({{make_pattern(given.rows, given.rows, given.rows, offsets, columns.buffer),
                given.dtype, elements.buffer},
               whole ? std::make_shared<const Halo>(Numbering::divide(whole->channel, given.rows),
                                                    given.device)
                     : nullptr});
}

}  // namespace sparsa::detail
