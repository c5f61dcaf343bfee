#include "precond/amg/host_slices.hpp"

#include <algorithm>

namespace sparsa::detail {
namespace {

using namespace kernels;

template <class V, class Step>
struct SliceSteps {
  using X = typename Step::Input;
  using Sums = X[slice_rows];

  SlicedRows<V> a;
  Index rows;
  Index cols;
  Step step;
  const X* x;
  Index slices;

  [[gnu::always_inline]] void operator()(Index which) const {
    const Slice slice = a.slices[which];
    const Index top = which * slice_rows;
    const V* values = a.values + Index{slice_rows} * slice.start;
    const SliceHead* heads = a.heads + slice.start;
    const std::uint16_t* indices = a.indices + Index{slice_rows} * slice.index_start;
    const auto count = static_cast<int>(std::min<Index>(slice_rows, rows - top));

    // Constant slices leave gaps among the values, which a processor does not see across.
    if (constexpr int ahead = 4; which + ahead < slices) {
      const Slice later = a.slices[which + ahead];
      const int count = a.constant[which + ahead] != 0 ? 1 : slice_rows * later.width;
      for (int k = 0; k < count; k += 64 / sizeof(V))
        __builtin_prefetch(a.values + Index{slice_rows} * later.start + k);
    }

    Sums sums = {};
    if (slice.form == SliceForm::deltas) {
      add_gathered(sums, slice.width, values, [&](int k, int lane) {
        const int delta = indices[slice_rows * k + lane];
        return heads[k].base + (delta == absent_delta ? 0 : delta);
      });
    } else if (slice.form == SliceForm::columns) {
      add_gathered(sums, slice.width, values, [&](int k, int lane) {
        return std::max(reinterpret_cast<const int*>(indices)[slice_rows * k + lane], 0);
      });
    } else if (a.order == nullptr && slice.width > 0 && top + heads[0].base >= 0 &&
               top + heads[slice.width - 1].base + slice_rows <= cols) {
      add_diagonals(sums, slice.width, heads, values, a.constant[which] != 0, x + top);
    } else {
      for (int lane = 0; lane < count; ++lane) {
        const Cell at{a.row_in(top + lane), 0, 1};
        step.take(at, a.template times<X>(top + lane, at, x), step.fetch(at));
      }
      return;
    }

    if (a.order == nullptr && count == slice_rows) return finish_run(sums, top);
    for (int lane = 0; lane < count; ++lane) {
      const Cell at{a.row_in(top + lane), 0, 1};
      step.take(at, sums[lane], step.fetch(at));
    }
  }

 private:
  template <class Column>
  [[gnu::always_inline]] void add_gathered(Sums& sums, int width, const V* values,
                                           Column column) const {
    for (int k = 0; k < width; ++k, values += slice_rows) {
#pragma omp simd
      for (int lane = 0; lane < slice_rows; ++lane) sums[lane] += values[lane] * x[column(k, lane)];
    }
  }

  [[gnu::always_inline]] static void add_diagonals(Sums& sums, int width, const SliceHead* heads,
                                                   const V* values, bool once, const X* centre) {
    for (int k = 0; k < width; ++k) {
      const X* from = centre + heads[k].base;
      if (!once) {
#pragma omp simd
        for (int lane = 0; lane < slice_rows; ++lane)
          sums[lane] += values[slice_rows * k + lane] * from[lane];
      } else if (const V value = values[k]; heads[k].rows == ~0U) {
#pragma omp simd
        for (int lane = 0; lane < slice_rows; ++lane) sums[lane] += value * from[lane];
      } else {
        V present[slice_rows];
        std::fill_n(present, slice_rows, value);
        for (unsigned absent = ~heads[k].rows; absent != 0; absent &= absent - 1)
          present[lowest_bit(absent)] = V{};
#pragma omp simd
        for (int lane = 0; lane < slice_rows; ++lane) sums[lane] += present[lane] * from[lane];
      }
    }
  }

  /// All is read before anything is written, since y may be an operand.
  [[gnu::always_inline]] void finish_run(const Sums& sums, Index top) const {
    static constexpr Sums zeros = {};
    const X* u = step.u != nullptr ? step.u + top : zeros;
    const X* v = step.v != nullptr ? step.v + top : zeros;
    Sums results;
#pragma omp simd
    for (int lane = 0; lane < slice_rows; ++lane)
      results[lane] = step.combine(sums[lane], {u[lane], v[lane]});
    std::copy_n(results, slice_rows, step.y + top);
  }
};

template <class Steps>
void run_slices(const Steps steps, Index begin, Index end) {
  for (Index which = begin; which < end; ++which) steps(which);
}

#ifdef __x86_64__
template <class Steps>
[[gnu::flatten, gnu::target("avx2")]] void run_slices_with_avx2(const Steps steps, Index begin,
                                                                Index end) {
  for (Index which = begin; which < end; ++which) steps(which);
}
#endif

}  // namespace

LayoutChoice choose_host_slices(const Pattern& pattern) {
  const double mean = pattern.mean_row();
  return {.sliced = pattern.rows >= 2048 && mean <= 64 &&
                    static_cast<double>(pattern.longest_row) <= 4 * mean + 32};
}

template <class V, class Step>
void step_on_host(const SpmvPlan& plan, const Step& step, const typename Step::Input* x,
                  [[maybe_unused]] bool wide_vectors) {
  using Steps = SliceSteps<V, Step>;
  const Matrix& a = plan.matrix();
  const Steps steps{plan.sliced_rows<V>(),      a.rows(), a.cols(), step, x,
                    plan.layout().slice_count()};
  auto run = run_slices<Steps>;
#ifdef __x86_64__
  if (wide_vectors && __builtin_cpu_supports("avx2")) run = run_slices_with_avx2<Steps>;
#endif
  // Vector instructions make an entry cheap.
  const Extent extent{.rows = plan.layout().slice_count(),
                      .cost = slice_rows / 4 * a.pattern->row_extent().cost};
  cpu::Chunks(extent).visit([&](Index, Index begin, Index end) { run(steps, begin, end); });
}

template void step_on_host<float>(const SpmvPlan&, const CycleStep<float>&, const float*, bool);
template void step_on_host<double>(const SpmvPlan&, const CycleStep<double>&, const double*, bool);

}  // namespace sparsa::detail
