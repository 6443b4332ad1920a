// Five kernels as people write them, at sizes that are not round. They are measured only under
// `faultline run`, whose pass was not tuned on them. baselines/ordinary.cu has them.
#pragma once

#include <cuda_runtime.h>

namespace ordinary {

inline constexpr int bins = 256;

// y[r] = (x[r] - its mean) / its deviation * gain + bias, for x[rows, width]
void layer_norm(const float* x, const float* gain, const float* bias, float* y, int rows, int width,
                cudaStream_t on);
// y[j, i] = x[i, j], for x[rows, columns]
void transpose(const float* x, float* y, int rows, int columns, cudaStream_t on);
// counts[b] += the number of bytes that equal b
void histogram(const unsigned char* bytes, unsigned* counts, int n, cudaStream_t on);
// A 3 x 3 convolution of x[inputs, height, width] by w[outputs, inputs, 3, 3], padded with zeros
void conv2d(const float* x, const float* w, float* y, int inputs, int outputs, int height,
            int width, cudaStream_t on);
// y[b] = the sum of table[ids[n]], for n from starts[b] up to starts[b + 1]
void embedding_bag(const float* table, const int* ids, const int* starts, float* y, int bags,
                   int width, cudaStream_t on);

}  // namespace ordinary
