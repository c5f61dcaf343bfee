#include "sparse/pattern_union.hpp"

#include "device/dispatch.hpp"
#include "device/primitives.hpp"
#include "sparse/each_entry.hpp"
#include "sparse/kernels/sum.hpp"
#include "sparse/within_memory.hpp"

namespace sparsa::detail {
namespace {

using kernels::SumGroup;

PatternUnion place_entries(const PatternPtr& a, const PatternPtr& b, const Buffer& only_b_before,
                           Index nnz) {
  const Device device = a->device;
  const PatternPtr whole = nnz == a->nnz ? a : nnz == b->nnz ? b : nullptr;
  const Index group_count = (nnz + SumGroup::size - 1) / SumGroup::size;
  const Buffer columns = whole ? Buffer() : Buffer::of<int>(device, nnz);
  const Buffer owners = Buffer::of<unsigned char>(device, nnz);
  const Buffer groups = Buffer::of<SumGroup>(device, group_count);
  for (const bool from_b : {false, true}) {
    each_entry(from_b ? *b : *a,
               kernels::PlaceInUnion{a->ref(), b->ref(), only_b_before.as<Index>(), from_b,
                                     columns.as<int>(), owners.as<unsigned char>(),
                                     groups.as<SumGroup>()});
  }
  map(device, group_count,
      kernels::PackOwners{owners.as<unsigned char>(), nnz, groups.as<SumGroup>()});
  if (whole) return {whole, groups};

  const Buffer offsets = Buffer::of<Index>(device, a->rows + 1);
  map(device, a->rows + 1,
      kernels::UnionOffsets{a->offsets.as<Index>(), b->offsets.as<Index>(),
                            only_b_before.as<Index>(), offsets.as<Index>()});
  return {make_pattern(a->rows, a->cols, nnz, offsets, columns), groups};
}

}  // namespace

PatternUnion unite(const PatternPtr& a, const PatternPtr& b) {
  if (same_pattern(*a, *b)) return {a, {}};
  const Buffer only_b = Buffer::of<Index>(a->device, b->nnz + 1);
  each_entry(*b, kernels::MarkOnlyInB{a->ref(), b->columns.as<int>(), only_b.as<Index>()});
  const Index nnz = a->nnz + scan(only_b, b->nnz);
  return within_memory("the sum", a->device, nnz, sizeof(int) + sizeof(unsigned char),
                       [&] { return place_entries(a, b, only_b, nnz); });
}

Matrix add_values(const PatternUnion& plan, Scalar alpha, const Matrix& a, Scalar beta,
                  const Matrix& b) {
  Matrix c = within_memory("the sum", a.device(), plan.pattern->nnz, size_of(a.dtype) + 4,
                           [&] { return allocate_values(plan.pattern, a.dtype); });
  add_values(plan, alpha, a, beta, b, c);
  return c;
}

void add_values(const PatternUnion& plan, Scalar alpha, const Matrix& a, Scalar beta,
                const Matrix& b, const Matrix& c) {
  with_scalar(c.dtype, [&]<class T>(T) {
    using Wide = kernels::Wide<T>;
    map(c.device(), c.nnz(),
        kernels::SumValues<T>{plan.groups.as<SumGroup>(), to_kernel<Wide>(alpha),
                              to_kernel<Wide>(beta), a.values.as<T>(), b.values.as<T>(),
                              c.values.as<T>()});
  });
}

}  // namespace sparsa::detail
