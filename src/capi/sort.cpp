// sparsa.h: sorting.
#include <sparsa/sort.hpp>

#include "capi/arguments.hpp"
#include "core/message.hpp"

using namespace sparsa::capi;

namespace {

sparsa::SortOrder to_order(sparsa_sort_order order) {
  switch (order) {
    case SPARSA_ASCENDING: return sparsa::SortOrder::ascending;
    case SPARSA_DESCENDING: return sparsa::SortOrder::descending;
    default: sparsa::detail::fail("order: ", order, " is not a sparsa_sort_order");
  }
}

}  // namespace

sparsa_status sparsa_sort(const sparsa_view* keys, const sparsa_view* values,
                          sparsa_sort_order order) {
  return guarded(__func__, [&] {
    if (values == nullptr) return sparsa::sort(to_view(keys, "keys"), to_order(order));
    sparsa::sort(to_view(keys, "keys"), to_view(values, "values"), to_order(order));
  });
}
