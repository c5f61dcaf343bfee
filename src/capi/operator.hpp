// The handle of an operator, which solvers and their options take.
#pragma once

#include <sparsa/operator.hpp>

struct sparsa_operator {
  sparsa::LinearOperator value;
};
