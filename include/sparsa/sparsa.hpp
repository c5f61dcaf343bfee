// The whole C++ interface, apart from the optional <sparsa/eigen.hpp>, <sparsa/portable.hpp>
// and <sparsa/mpi.hpp>.
#pragma once

#include <sparsa/algebra.hpp>
#include <sparsa/batch.hpp>
#include <sparsa/blas.hpp>
#include <sparsa/buffer.hpp>
#include <sparsa/context.hpp>
#include <sparsa/dense.hpp>
#include <sparsa/device.hpp>
#include <sparsa/direct.hpp>
#include <sparsa/eigenvalues.hpp>
#include <sparsa/error.hpp>
#include <sparsa/expm.hpp>
#include <sparsa/gallery.hpp>
#include <sparsa/graph.hpp>
#include <sparsa/hierarchy.hpp>
#include <sparsa/io.hpp>
#include <sparsa/lstsq.hpp>
#include <sparsa/module.hpp>
#include <sparsa/node.hpp>
#include <sparsa/operator.hpp>
#include <sparsa/preconditioner.hpp>
#include <sparsa/properties.hpp>
#include <sparsa/solver.hpp>
#include <sparsa/sort.hpp>
#include <sparsa/sparse.hpp>
#include <sparsa/spgemm.hpp>
#include <sparsa/spmm.hpp>
#include <sparsa/spmv.hpp>
#include <sparsa/stream.hpp>
#include <sparsa/triangular.hpp>
#include <sparsa/types.hpp>
#include <sparsa/view.hpp>
