#include "eigen/krylov/arnoldi.hpp"

#include <algorithm>
#include <bit>
#include <sparsa/blas.hpp>

#include "core/message.hpp"
#include "device/cpu/parallel.hpp"
#include "eigen/krylov/kernels/arnoldi.hpp"
#include "eigen/operand.hpp"
#include "operator/operator.hpp"

namespace sparsa::detail {

using kernels::ArnoldiState;
using kernels::GmresProducts;

namespace {

kernels::Slabs slabs_for_warps(Index rows) {
  const Index each = slabs_for(rows).rows_each / 2;
  return {rows, each, static_cast<int>(divided_up(rows, each))};
}

/// The host's way to y = scale (x - the terms), where x may be null for zero and y may be a vector
/// of the basis. The kernels take a row at a time from every vector, which thrashes a CPU's caches.
template <class T>
void subtract_on_host(kernels::BasisRef<T> basis, std::span<const kernels::ArnoldiTerm<T>> terms,
                      Index rows, const T* x, double scale, T* y) {
  constexpr Index strip = 512;
  const Index each = strip * std::max<Index>(1, 256 / (std::ssize(terms) + 1));
  parallel_for(divided_up(rows, each), [&](Index part) {
    for (Index top = part * each; top < std::min(rows, (part + 1) * each); top += strip) {
      const Index count = std::min(strip, rows - top);
      T rest[strip] = {};
      if (x != nullptr) std::copy_n(x + top, count, rest);
      for (const auto [weight, which] : terms) {
        const T* vector = basis.vector(0, which) + top;
        for (Index i = 0; i < count; ++i) rest[i] -= weight * vector[i];
      }
      for (Index i = 0; i < count; ++i) y[top + i] = scale * rest[i];
    }
  });
}

}  // namespace

Arnoldi::Arnoldi(Device device, Dtype dtype, Index rows, Function metric)
    : metric_(std::move(metric)),
      slabs_(slabs_for_warps(rows)),
      w_(device, dtype, rows),
      bw_(device, dtype, metric_ ? rows : 0),
      bv_(device, dtype, metric_ ? rows : 0),
      state_(Buffer::of<ArnoldiState>(device, 1)) {
  resume();
}

Index Arnoldi::most_vectors(Dtype dtype) {
  return with_wide(dtype, []<class T>(T) { return kernels::CombineBasis<T>::capacity; });
}

void Arnoldi::reserve(Index vectors) {
  if (vectors <= capacity_) return;
  const Device device = w_.view.device;
  if (vectors > most_vectors(w_.view.dtype)) {
    fail("k is too large: the basis would pass ", most_vectors(w_.view.dtype),
         " vectors; ask for fewer at a time, around several values of sigma");
  }
  with_wide(w_.view.dtype, [&]<class T>(T) {
    const Basis larger(w_, vectors);
    if (size_ > 0) copy_unchecked(span(basis_, 0, size_), span(larger, 0, size_));
    basis_ = larger;
    partials_ = Buffer::of<GmresProducts<T>>(device, (vectors + 1) * slabs_.count);
    products_ = Buffer::of<GmresProducts<T>>(device, vectors + 1);
    terms_ = Buffer::of<kernels::ArnoldiTerm<T>>(device, vectors);
  });
  columns_ = Block(device, w_.view.dtype, vectors, 2 * vectors);
  columns_.buffer.fill(0);
  capacity_ = vectors;
}

View Arnoldi::span(const Basis& basis, Index first, Index count) const {
  return with_wide(w_.view.dtype, [&]<class T>(T) {
    const kernels::BasisRef<T> all = basis.ref<T>();
    const View& like = w_.view;
    return View(all.data + first * all.stride, like.dtype, like.device, like.rows, count, 1,
                all.stride);
  });
}

View Arnoldi::vector(Index which) const {
  View view = w_;
  view.data = span(basis_, which, 1).data;
  return view;
}

ConstView Arnoldi::weighted(ConstView x, const Block& room) const {
  if (!metric_) return x;
  metric_(x, room);
  return room;
}

void Arnoldi::gather(int step, ConstView w, ConstView bw, ConstView bv) const {
  with_wide(w.dtype, [&]<class T>(T) {
    using Gather = kernels::ArnoldiSlabProducts<T>;
    const auto groups = static_cast<int>(divided_up(size_ + 1, Gather::group));
    const auto* state = state_.as<ArnoldiState>();
    auto* partials = partials_.as<GmresProducts<T>>();
    teams(w.device,
          {.rows = Index{slabs_.count} * groups, .cost = Gather::group * slabs_.rows_each},
          Gather{state, step, basis_.ref<T>(), static_cast<int>(size_), slabs_, groups,
                 elements<T>(w), elements<T>(bw), elements<T>(bv), partials});
    teams(w.device, {.rows = size_ + 1, .cost = slabs_.count},
          kernels::ArnoldiSumProducts<T>{state, step, slabs_.count, partials,
                                         products_.as<GmresProducts<T>>()});
  });
}

Projection Arnoldi::products(ConstView x) const {
  gather(0, x, x, x);
  const Block both = packed_copy({products_.as(), x.dtype, x.device, size_, 2, 2, 1}, {}, x.dtype);
  return Projection(both.view.columns(0));
}

void Arnoldi::purge(View x, Index count, bool thorough) const {
  if (count == 0) return;
  const Block along(x.device, x.dtype, x.rows);
  for (double before = HUGE_VAL;;) {
    const Projection parts = products(weighted(x, bv_)).part(0, 0, count, 1);
    combine(parts, along);
    axpy(-1, along, x);
    const double size = parts.norm();
    if (!thorough || !(size > 0 && size < 1e-4 * before)) return;
    before = size;
  }
}

double Arnoldi::norm_of(ConstView x) const {
  return metric_ ? std::sqrt(std::abs(dot(x, weighted(x, bv_)))) : nrm2(x);
}

void Arnoldi::combine(const Projection& c, View y) const {
  if (y.size() == 0) return;
  const Dtype dtype = w_.view.dtype;
  if (y.dtype != dtype) {
    Projection parts(c.rows(), 2 * c.cols());
    for (Index j = 0; j < parts.cols(); ++j) {
      for (Index i = 0; i < c.rows(); ++i) {
        parts(i, j) = j % 2 == 0 ? c(i, j / 2).real() : c(i, j / 2).imag();
      }
    }
    return combine(parts, {y.data, dtype, y.device, y.rows, parts.cols(), parts.cols(), 1});
  }
  with_wide(dtype, [&]<class T>(T) {
    if (y.device.is_cpu() && y.cols == 1 && y.row_stride == 1) {
      std::vector<kernels::ArnoldiTerm<T>> terms(c.rows());
      for (int i = 0; i < c.rows(); ++i) {
        terms[i] = {kernels::convert<T>(kernels::Complex<double>{c(i, 0).real(), c(i, 0).imag()}),
                    i};
      }
      return subtract_on_host<T>(basis_.ref<T>(), terms, y.rows, nullptr, -1, elements<T>(y));
    }
    using Combine = kernels::CombineBasis<T>;
    const Block padded({}, dtype, c.rows(), divided_up(c.cols(), Combine::group) * Combine::group);
    padded.buffer.fill(0);
    copy_unchecked(c, padded.view.columns(0, c.cols()));
    const Buffer coefficients = padded.buffer.on(y.device);
    const auto fitting = static_cast<unsigned>(Combine::capacity / c.rows());
    const int tile_bits = std::min<int>(8, std::bit_width(fitting) - 1);
    teams(y.device,
          {.rows = divided_up(y.rows, Index{1} << tile_bits), .cost = c.rows() << tile_bits >> 3},
          Combine{basis_.ref<T>(), static_cast<int>(c.rows()), y.rows, tile_bits,
                  coefficients.as<T>(), static_cast<int>(c.cols()), elements<T>(y), y.row_stride,
                  y.col_stride});
  });
}

void Arnoldi::resume() {
  const ArnoldiState running{kernels::largest_int, 0, 0, false};
  copy_bytes(state_.as(), state_.device(), &running, Device(), sizeof(running));
  settled_ = size_ - 1;
}

void Arnoldi::restart(Index first, const Projection& c) {
  combine(c, span(basis_, first, c.cols()));
  size_ = first + c.cols();
  resume();
}

double Arnoldi::append(ConstView x) {
  reserve(size_ + 1);
  const Index last = size_++;
  copy_unchecked(x, vector(last));
  // Gram-Schmidt, again as long as a pass takes away most of what there was.
  double norm = 1;
  for (int pass = 0; pass < 4; ++pass) {
    Projection c = products(weighted(vector(last), bv_));
    const double whole = c(last, 0).real();
    if (whole < 0) fail("M is not positive definite: <x, M x> < 0 for some x");
    if (!(whole > 0 && whole < HUGE_VAL)) break;
    const double outside = whole - std::pow(c.part(0, 0, last, 1).norm(), 2);
    const double left = std::sqrt(std::max(outside, 1e-12 * whole));
    for (Index i = 0; i < last; ++i) c(i, 0) /= -left;
    c(last, 0) = 1 / left;
    restart(last, c);
    norm *= left;
    if (outside > whole / 2) return norm;
  }
  size_ = last;
  return 0;
}

void Arnoldi::step(const Function& apply, bool selective) {
  const auto step = static_cast<int>(size_ - 1);
  const Device device = w_.view.device;
  apply(vector(step), w_);
  gather(step, w_, weighted(w_, bw_), weighted(vector(step), bv_));
  with_wide(w_.view.dtype, [&]<class T>(T) {
    auto* state = state_.as<ArnoldiState>();
    auto* terms = terms_.as<kernels::ArnoldiTerm<T>>();
    teams(device, {.rows = 1},
          kernels::ArnoldiProject<T>{state, step, static_cast<int>(settled_), 2 * capacity_,
                                     selective, products_.as<GmresProducts<T>>(), columns_.as<T>(),
                                     columns_.as<T>() + capacity_, terms});
    if (device.is_cpu() && step <= state->last_step) {
      return subtract_on_host<T>(basis_.ref<T>(), {terms, terms + state->terms}, w_.view.rows,
                                 w_.as<T>(), state->scale, elements<T>(vector(step + 1)));
    }
    map(device, w_.view.rows,
        kernels::ArnoldiExtend<T>{state, step, basis_.ref<T>(), terms, w_.as<T>()});
  });
  ++size_;
}

bool Arnoldi::halted() const {
  return fetch(state_.as<ArnoldiState>(), state_.device()).last_step != kernels::largest_int;
}

ArnoldiSteps Arnoldi::steps() {
  const int last_step = fetch(state_.as<ArnoldiState>(), state_.device()).last_step;
  size_ = std::min(size_, Index{last_step} + 2);
  const Index count = size_ - 1 - settled_;
  ArnoldiSteps found{{size_, count}, {size_, size_}, last_step != kernels::largest_int};
  found.gram.place(0, size_ - 1, products(weighted(vector(size_ - 1), bv_)));

  ConstView written = columns_;
  written.rows = count;
  const Projection columns(packed_copy(written, {}, written.dtype).view.transposed());
  for (Index j = 0; j < settled_; ++j) found.gram(j, j) = 1;
  for (Index j = 0; j < count; ++j) {
    found.gram.place(0, settled_ + j, columns.part(0, j, settled_ + j + 1, 1));
    found.hessenberg.place(0, j, columns.part(capacity_, j, settled_ + j + 2, 1));
  }
  return found;
}

}  // namespace sparsa::detail
