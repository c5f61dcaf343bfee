// sparsa.h: a matrix as a graph.
#include <sparsa/graph.hpp>

#include "capi/arguments.hpp"

using namespace sparsa::capi;

sparsa_status sparsa_csr_reverse_cuthill_mckee(const sparsa_csr* a, const sparsa_view* order) {
  return guarded(__func__, [&] {
    const sparsa::View list = to_list(order, "order", object(a, "a").rows());
    sparsa::copy(sparsa::reverse_cuthill_mckee(a->value), list);
  });
}

sparsa_status sparsa_csr_connected_components(const sparsa_csr* a, const sparsa_view* labels,
                                              int64_t* count) {
  return guarded(__func__, [&] {
    const sparsa::Csr& matrix = object(a, "a");
    check_pointer(count, "count");
    const auto list = labels != nullptr ? to_list(labels, "labels", matrix.rows()) : sparsa::View();
    const sparsa::Components components = sparsa::connected_components(matrix);
    if (labels != nullptr) sparsa::copy(components.labels, list);
    *count = components.count;
  });
}
