// An extension's kernels, behind launchers that take raw pointers. They know nothing of Faultline.
#include "launchers.hpp"

__global__ void read_at(const float* source, float* result, int index) {
  *result = source[index];  // reads
}

void launch_read(const float* source, float* result, int index) {
  read_at<<<1, 1>>>(source, result, index);
}

__global__ void gather(const float* table, const std::int64_t* rows, float* out, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = table[rows[i]];  // gathers
}

void launch_gather(const float* table, const std::int64_t* rows, float* out, int n,
                   cudaStream_t stream) {
  gather<<<(n + 127) / 128, 128, 0, stream>>>(table, rows, out, n);
}

__global__ void add_two(const float* first, const float* second, float* result, int index) {
  *result = first[index] + second[index];
}

// Two tensors on one line are named "x", and a third moves when its pointer is taken.
void launch_sum(const at::Tensor& x, const at::Tensor& result, std::int64_t index) {
  float* const sum = result.data_ptr<float>();
  const auto i = static_cast<int>(index);
  add_two<<<1, 1>>>(x.data_ptr<float>(), x.contiguous().data_ptr<float>(), sum, i);
  read_at<<<1, 1>>>(x._lazy_clone().data_ptr<float>(), sum, i);
}

template <class Index>
__global__ void read_element(matrix_accessor<Index> matrix, float* result, int row, int column) {
  atomicAdd(&matrix[0][0], 0.0F);
  *result = matrix[row][column];  // reads by dimension
}

template <class Index>
void launch_element(matrix_accessor<Index> matrix, float* result, int row, int column) {
  read_element<<<1, 1>>>(matrix, result, row, column);
}
template void launch_element(matrix_accessor<int>, float*, int, int);
template void launch_element(matrix_accessor<std::int64_t>, float*, int, int);
