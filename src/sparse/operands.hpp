// Checks that operations on sparse matrices share. Names are for the messages.
#pragma once

#include <sparsa/sparse.hpp>

#include "sparse/matrix.hpp"

namespace sparsa::detail {

/// That they have one scalar type and one device.
void check_same_kind(const Csr& a, const char* a_name, const Csr& b, const char* b_name);

/// That `given` has the pattern that a plan was made for, on the plan's device.
void check_planned(const Pattern& planned, const Csr& given, const char* name);

/// That a square map of so many rows and of this type can take `in`, and give `out`.
void check_mapped(ConstView in, const char* in_name, View out, const char* out_name, Index rows,
                  Dtype dtype);

/// A matrix that has the pattern, type, device and order of values of `first`, and those of `next`.
Csr updated(const Csr& first, const Csr& next);

}  // namespace sparsa::detail
