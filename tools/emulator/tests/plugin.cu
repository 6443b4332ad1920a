// A shared library with a device variable, for the test that opens and closes it.

static __device__ int counter;

static __global__ void count() { ++counter; }

extern "C" int count_in_plugin() {
  count<<<1, 1>>>();
  int value = -1;
  cudaMemcpyFromSymbol(&value, counter, sizeof value);
  return value;
}
