// Eigen's products, with which `sparsa multiply --check` compares the library's. The operands may
// have any scalar types and devices. The arithmetic and the result are in double precision, on the
// host.
#pragma once

#include <sparsa/sparse.hpp>

namespace sparsa::python {

Csr reference_product(const Csr& a, const Csr& b);
Dense reference_product(const Csr& a, ConstView x);

}  // namespace sparsa::python
