// Eigen's sparse modules, as the direct solver includes them.
#pragma once

// Threads are started only by device/cpu/parallel.hpp.
#define EIGEN_DONT_PARALLELIZE
#include <Eigen/OrderingMethods>
#include <Eigen/SparseCore>
