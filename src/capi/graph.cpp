// sparsa.h: a matrix as a graph.
#include <sparsa/graph.hpp>

#include "capi/arguments.hpp"
#include "device/message.hpp"

using namespace sparsa::capi;

namespace {

/// An output with an int64 for each vertex.
sparsa::View to_list(const sparsa_view* view, const char* name, const sparsa::Csr& a) {
  using sparsa::detail::fail;
  const sparsa::View list = to_view(view, name);
  if (list.dtype != sparsa::Dtype::int64) {
    fail<sparsa::TypeError>(name, " must be int64, not ", name_of(list.dtype));
  }
  if (list.rows != a.rows() || list.cols != 1) {
    fail(name, " must be ", a.rows(), " x 1, not ", list.rows, " x ", list.cols);
  }
  return list;
}

}  // namespace

sparsa_status sparsa_csr_reverse_cuthill_mckee(const sparsa_csr* a, const sparsa_view* order) {
  return guarded(__func__, [&] {
    const sparsa::View list = to_list(order, "order", object(a, "a"));
    sparsa::copy(sparsa::reverse_cuthill_mckee(a->value), list);
  });
}

sparsa_status sparsa_csr_connected_components(const sparsa_csr* a, const sparsa_view* labels,
                                              int64_t* count) {
  return guarded(__func__, [&] {
    const sparsa::Csr& matrix = object(a, "a");
    check_pointer(count, "count");
    const auto list = labels != nullptr ? to_list(labels, "labels", matrix) : sparsa::View();
    const sparsa::Components components = sparsa::connected_components(matrix);
    if (labels != nullptr) sparsa::copy(components.labels, list);
    *count = components.count;
  });
}
