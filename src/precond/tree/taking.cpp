#include "precond/tree/taking.hpp"

#include "analysis/analysis.hpp"
#include "analysis/finite_copy.hpp"
#include "comm/import.hpp"
#include "core/message.hpp"
#include "core/spelling.hpp"
#include "device/dispatch.hpp"
#include "precond/kernels/hints.hpp"
#include "sparse/sparse_data.hpp"

namespace sparsa::detail {

Block take_labels(ConstView labels, const std::string& name, const Matrix& a) {
  if (labels.cols != 1) {
    fail(name, " must be a vector with a label for each unknown, but is ", shape_text(labels));
  }
  if (labels.rows != a.rows()) {
    fail(name, " has ", labels.rows, " labels, but the matrix has ", a.rows(), " rows");
  }
  if (is_complex(labels.dtype)) fail<TypeError>(name, " must hold integers, not complex numbers");
  Block taken = finite_copy(labels, name.c_str(), a.device(), Dtype::float64);
  const kernels::FindFraction find{taken.as<double>()};
  if (const Index bad = reduce(a.device(), {a.rows()}, find).flagged(0); bad >= 0) {
    fail(name, " must hold integers, but has ",
         number_text(to_std_vector<double>(labels.transposed().columns(bad)).front()), " at row ",
         bad, " (from 0)");
  }
  return taken;
}

Block take_points(ConstView points, const std::string& name, Device device) {
  if (points.cols != 2 && points.cols != 3) {
    fail(name, " must have a row of 2 or 3 for each node, but is ", shape_text(points));
  }
  return finite_copy(points, name.c_str(), device, Dtype::float64);
}

Divided take_matrix(const Csr& given, const std::string& name, const Matrix& a,
                    const HaloPtr& ranks, Index rows, Index own_columns, std::string_view why) {
  const Index columns = sum_over(ranks, own_columns);
  if (given.rows() != rows || given.cols() != columns) {
    fail(name, " is ", shape_text(given.rows(), given.cols()), ", but must be ",
         shape_text(rows, columns), ": ", why);
  }
  check_convertible(given.dtype(), a.dtype, name.c_str());
  const Csr placed = given.to(a.device()).astype(a.dtype);
  const Matrix& whole = matrix_of(placed);
  with_scalar(a.dtype, [&]<class T>(T) {
    const kernels::FindBrokenEntry<T> find{whole.values.as<T>()};
    if (const Index bad = reduce(a.device(), {whole.nnz()}, find).flagged(0); bad >= 0) {
      fail(name, " must be finite, but ", MatrixView(whole).entry_text(bad));
    }
  });
  if (!ranks) return {whole};
  ImportedRows own =
      import_rows(Numbering::divide(ranks->channel, own_columns), rows, placed.values(),
                  placed.columns(), placed.offsets(), 0, a.device());
  return {std::move(own.rows), std::move(own.halo)};
}

Divided take_gradient(const Csr& given, const std::string& name, const Matrix& a,
                      const HaloPtr& ranks, const Block& vertices) {
  Divided taken = take_matrix(given, name, a, ranks, a.rows(), vertices.view.rows,
                              "a row for each of the matrix's, and a column for each row of "
                              "coordinates");
  with_scalar(a.dtype, [&]<class T>(T) {
    const kernels::FindFalseEdge<T> find{taken.ref<T>()};
    if (const Index bad = reduce(a.device(), {a.rows()}, find).flagged(0); bad >= 0) {
      fail("row ", bad, " (from 0) of ", name,
           " is not an edge: it must hold one -1 and one 1, or fewer if vertices are left out");
    }
  });
  return taken;
}

}  // namespace sparsa::detail
