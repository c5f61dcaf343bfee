#include "analysis/finite_copy.hpp"

#include "analysis/kernels/analysis.hpp"
#include "core/message.hpp"
#include "device/launch.hpp"

namespace sparsa::detail {

Block finite_copy(ConstView source, const char* name, Device device, Dtype dtype) {
  check_convertible(source.dtype, dtype, name);
  Block copy = packed_copy(source, device, dtype);
  const Index parts = is_complex(dtype) ? 2 : 1;
  const kernels::FindNotFinite find{copy.as<double>()};
  if (const Index bad = reduce(device, {source.size() * parts}, find).flagged(0); bad >= 0) {
    fail(name, " has a value that is not finite, at row ", bad / parts / source.cols, ", column ",
         bad / parts % source.cols, " (from 0)");
  }
  return copy;
}

void require_finite(ConstView source, const char* name) {
  if (source.size() == 0) return;
  finite_copy(source, name, source.device,
              is_complex(source.dtype) ? Dtype::complex128 : Dtype::float64);
}

}  // namespace sparsa::detail
