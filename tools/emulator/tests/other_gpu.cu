// A file with machine code for an older GPU, and no PTX.

static __device__ int value;

cudaError_t write_variable_of_other_gpu() {
  const int one = 1;
  return cudaMemcpyToSymbol(value, &one, sizeof one);
}
