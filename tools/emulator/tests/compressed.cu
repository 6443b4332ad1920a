// A kernel that is built with nvcc's default compression.
#include <cuda_runtime.h>

static __global__ void store_one(int* out) { *out = 1; }

void launch_compressed_kernel(int* out) { store_one<<<1, 1>>>(out); }
