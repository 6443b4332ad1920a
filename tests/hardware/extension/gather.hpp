#pragma once

#include <cuda_runtime.h>

#include <cstdint>

// out[i] = table[rows[i]]
void launch_gather(const float* table, const std::int64_t* rows, float* out, int n,
                   cudaStream_t stream);
