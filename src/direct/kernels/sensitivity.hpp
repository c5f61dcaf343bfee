// What the rounding of a matrix's entries to single precision may have done to a bilinear form.
#pragma once

#include <cstring>

#include "analysis/kernels/analysis.hpp"

namespace sparsa::kernels {

/// y^H E x for several E, each of which changes every entry of A as its rounding may have. Equal
/// entries were rounded alike, so they change alike. If `salt` is 0, each E is A itself.
template <class T>
struct PerturbForm {
  static constexpr int samples = 4;
  using Totals = TotalsOf<2 * samples>;
  CsrRef<T> a;
  const T* y;
  const T* x;
  unsigned salt;

  SPARSA_INLINE double change(T value, int sample) const {
    if (salt == 0) return 1;
    const double size = largest_part(value);
    std::uint64_t bits = 0;
    ::memcpy(&bits, &size, sizeof bits);
    const std::uint64_t digits = bits << 12;
    // A value with few digits, such as a small integer, was probably not rounded.
    const double most = digits << 12 == 0 ? 0x1p-34 : 0x1p-24;
    const std::uint64_t hash = mix_bits(mix_bits(digits + salt * samples + sample));
    return most * (static_cast<double>(hash >> 40) * 0x1p-23 - 1);
  }

  SPARSA_INLINE void operator()(Cell at, Totals& totals) const {
    for (Index p = a.begin(at.row) + at.lane; p < a.end(at.row); p += at.lanes) {
      const T value = a.values[p];
      const Wide<T> term = conjugate(widen(y[at.row])) * (widen(value) * widen(x[a.columns[p]]));
      SPARSA_UNROLL
      for (int sample = 0; sample < samples; ++sample) {
        const Wide<T> changed = change(value, sample) * term;
        totals.add(2 * sample, real_part(changed));
        totals.add(2 * sample + 1, imag_part(changed));
      }
    }
  }
};

}  // namespace sparsa::kernels
