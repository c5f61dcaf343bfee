#include "precond/amg/host_slices.hpp"

#include <algorithm>

namespace sparsa::detail {
namespace {

using namespace kernels;

template <class V, int Columns>
struct SliceSteps {
  static constexpr int cells = slice_rows * Columns;
  using Sums = V[cells];

  SlicedRows<V> a;
  Index rows;
  Index cols;
  CycleStep<V> step;
  const V* x;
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
      const int stored = a.constant[which + ahead] != 0 ? 1 : slice_rows * later.width;
      for (int k = 0; k < stored; k += 64 / sizeof(V))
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
      add_diagonals(sums, slice.width, heads, values, a.constant[which] != 0, x + top * Columns);
    } else {
      for (int cell = 0; cell < count * Columns; ++cell) {
        const Index slot = top + cell / Columns;
        const Cell at{a.row_in(slot), cell % Columns, Columns};
        step.take(at, a.template times<V>(slot, at, x), step.fetch(at));
      }
      return;
    }

    if (a.order == nullptr && count == slice_rows) return finish_run(sums, top * Columns);
    for (int cell = 0; cell < count * Columns; ++cell) {
      const Cell at{a.row_in(top + cell / Columns), cell % Columns, Columns};
      step.take(at, sums[cell], step.fetch(at));
    }
  }

 private:
  /// Adds value(lane) times the row of x that row(lane) points to.
  template <class Value, class Row>
  [[gnu::always_inline]] static void add(Sums& sums, Value value, Row row) {
#pragma omp simd
    for (int lane = 0; lane < slice_rows; ++lane) {
      for (int c = 0; c < Columns; ++c) sums[lane * Columns + c] += value(lane) * row(lane)[c];
    }
  }

  template <class Column>
  [[gnu::always_inline]] void add_gathered(Sums& sums, int width, const V* values,
                                           Column column) const {
    for (int k = 0; k < width; ++k, values += slice_rows) {
      add(
          sums, [=](int lane) { return values[lane]; },
          [=, x = x](int lane) { return x + Index{column(k, lane)} * Columns; });
    }
  }

  [[gnu::always_inline]] static void add_diagonals(Sums& sums, int width, const SliceHead* heads,
                                                   const V* values, bool once, const V* centre) {
    for (int k = 0; k < width; ++k) {
      const auto row = [from = centre + Index{heads[k].base} * Columns](int lane) {
        return from + lane * Columns;
      };
      if (!once) {
        add(
            sums, [own = values + slice_rows * k](int lane) { return own[lane]; }, row);
      } else if (const V value = values[k]; heads[k].rows == ~0U) {
        add(
            sums, [=](int) { return value; }, row);
      } else {
        V present[slice_rows];
        std::fill_n(present, slice_rows, value);
        for (unsigned absent = ~heads[k].rows; absent != 0; absent &= absent - 1)
          present[lowest_bit(absent)] = V{};
        add(
            sums, [&](int lane) { return present[lane]; }, row);
      }
    }
  }

  /// All is read before anything is written, since y may be an operand.
  [[gnu::always_inline]] void finish_run(const Sums& sums, Index first) const {
    static constexpr Sums zeros = {};
    const V* u = step.u != nullptr ? step.u + first : zeros;
    const V* v = step.v != nullptr ? step.v + first : zeros;
    Sums results;
#pragma omp simd
    for (int cell = 0; cell < cells; ++cell)
      results[cell] = step.combine(sums[cell], {u[cell], v[cell]});
    std::copy_n(results, cells, step.y + first);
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

template <class Steps>
void run_all(const Steps& steps, const Extent& extent, [[maybe_unused]] bool wide_vectors) {
  auto run = run_slices<Steps>;
#ifdef __x86_64__
  if (wide_vectors && __builtin_cpu_supports("avx2")) run = run_slices_with_avx2<Steps>;
#endif
  cpu::Chunks(extent).visit([&](Index, Index begin, Index end) { run(steps, begin, end); });
}

}  // namespace

LayoutChoice choose_host_slices(const Pattern& pattern) {
  const double mean = pattern.mean_row();
  return {.sliced = pattern.rows >= 2048 && mean <= 64 &&
                    static_cast<double>(pattern.longest_row) <= 4 * mean + 32};
}

template <class V>
void step_on_host(const SpmvPlan& plan, const CycleStep<V>& step, const V* x, int columns,
                  bool wide_vectors) {
  const Matrix& a = plan.matrix();
  const Index slices = plan.layout().slice_count();
  // Vector instructions make an entry cheap.
  const Extent extent{.rows = slices,
                      .cost = slice_rows / 4 * columns * a.pattern->row_extent().cost};
  const auto run = [&]<int Columns>() {
    run_all(SliceSteps<V, Columns>{plan.sliced_rows<V>(), a.rows(), a.cols(), step, x, slices},
            extent, wide_vectors);
  };
  columns == 1 ? run.template operator()<1>() : run.template operator()<2>();
}

template void step_on_host(const SpmvPlan&, const CycleStep<float>&, const float*, int, bool);
template void step_on_host(const SpmvPlan&, const CycleStep<double>&, const double*, int, bool);

}  // namespace sparsa::detail
