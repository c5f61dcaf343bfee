#include "operator/matrix_operator.hpp"

#include <algorithm>

#include "device/dispatch.hpp"
#include "sparse/spmm/packs.hpp"

namespace sparsa::detail {
namespace {

/// Calls work(T{}, packs in a row) if the blocks are real, and their rows whole packs.
template <class Work>
bool in_packs(std::initializer_list<ConstView> blocks, const Work& work) {
  const ConstView first = *blocks.begin();
  if (is_complex(first.dtype) || !std::ranges::all_of(blocks, is_made_of_packs)) return false;
  const auto packs = static_cast<int>(first.cols * size_of(first.dtype) / kernels::pack_bytes);
  is_single(first.dtype) ? work(float{}, packs) : work(double{}, packs);
  return true;
}

}  // namespace

void MatrixOperator::reserve(int columns) {
  if (columns <= reserved_) return;
  scratch_ = plan_.make_scratch(columns);
  reserved_ = columns;
}

void MatrixOperator::apply(ConstView x, View y) {
  const bool done = in_packs({x, y}, [&]<class T>(T, int packs) {
    using Pack = kernels::Pack<T>;
    plan_.multiply<T>(elements<Pack>(x), packs, kernels::PackedStoreStep<T>{elements<Pack>(y)},
                      scratch_);
  });
  if (!done) plan_.apply(1, x, 0, y, scratch_);
}

void MatrixOperator::apply_dots(ConstView x, View y, ConstView w, kernels::Dots* dots,
                                const Reducer& reducer) {
  const bool done = in_packs({x, y, w}, [&]<class T>(T, int packs) {
    using Pack = kernels::Pack<T>;
    const kernels::PackedDotsStep<T> step{{elements<Pack>(y)}, elements<Pack>(w), dots};
    plan_.multiply<T>(elements<Pack>(x), packs, step, scratch_, reducer);
  });
  if (done) return;
  with_scalar(y.dtype, [&]<class T>(T) {
    const kernels::DotsStep<T> step{{elements<T>(w), dots}, elements<T>(y)};
    plan_.multiply<T>(elements<T>(x), static_cast<int>(x.cols), step, scratch_, reducer);
  });
}

}  // namespace sparsa::detail
