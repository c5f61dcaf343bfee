// sparsa.h: model problems.
#include <sparsa/gallery.hpp>

#include "capi/arguments.hpp"
#include "core/message.hpp"

using namespace sparsa::capi;

namespace {

std::vector<sparsa::Index> to_sizes(const int64_t* sizes, int32_t dimensions, const char* name) {
  check_pointer(sizes, name);
  if (dimensions < 1 || dimensions > 3) {
    sparsa::detail::fail("dimensions is ", dimensions, "; it must be 1, 2 or 3");
  }
  return {sizes, sizes + dimensions};
}

}  // namespace

sparsa_status sparsa_gallery_poisson(const int64_t* grid, int32_t dimensions, sparsa_dtype dtype,
                                     sparsa_device device, sparsa_csr** result) {
  return created(__func__, result, [&] {
    return sparsa::gallery::poisson(to_sizes(grid, dimensions, "grid"), to_dtype(dtype),
                                    to_device(device));
  });
}

sparsa_status sparsa_gallery_convection(const int64_t* grid, int32_t dimensions, double peclet,
                                        sparsa_dtype dtype, sparsa_device device,
                                        sparsa_csr** result) {
  return created(__func__, result, [&] {
    return sparsa::gallery::convection(to_sizes(grid, dimensions, "grid"), peclet, to_dtype(dtype),
                                       to_device(device));
  });
}

sparsa_status sparsa_gallery_elasticity(const int64_t* cells, double young_modulus,
                                        double poisson_ratio, sparsa_dtype dtype,
                                        sparsa_device device, sparsa_dense** coordinates,
                                        sparsa_csr** result) {
  return guarded(__func__, [&] {
    check_pointer(result, "result");
    auto problem = sparsa::gallery::elasticity(to_sizes(cells, 3, "cells"), young_modulus,
                                               poisson_ratio, to_dtype(dtype), to_device(device));
    auto matrix = std::make_unique<sparsa_csr>(sparsa_csr{problem.matrix});
    if (coordinates != nullptr) *coordinates = new sparsa_dense{std::move(problem.coordinates)};
    *result = matrix.release();
  });
}
