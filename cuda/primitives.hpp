// Scan and sort, by CUB.
#pragma once

#include <cstdint>

namespace sparsa::cuda {

void scan(int device, std::int64_t* numbers, std::int64_t count);
void sort_pairs(int device, const std::int32_t* keys, const std::int64_t* values,
                std::int32_t* sorted_keys, std::int64_t* sorted_values, std::int64_t count,
                int bits);

}  // namespace sparsa::cuda
