// Scan and sort by the core's own kernels, for a back end that has none. They do as those of
// sparsa_backend_sorting.
#pragma once

#include <sparsa_backend.h>

#include <sparsa/device.hpp>

namespace sparsa::detail::portable_sort {

void scan(Device device, Index* numbers, Index count);
void sort_pairs(Device device, const std::int32_t* keys, const Index* values,
                std::int32_t* sorted_keys, Index* sorted_values, Index count, int bits);
void sort(Device device, const sparsa_sort_call& call);

}  // namespace sparsa::detail::portable_sort
