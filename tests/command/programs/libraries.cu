// Kernels that CUB and Thrust launch, on memory that Thrust allocates: `program LIBRARY EXTRA`.
// Each works on EXTRA more elements than there are.
#include <thrust/device_vector.h>
#include <thrust/for_each.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <cub/device/device_reduce.cuh>

struct add_one {
  __device__ void operator()(int& value) const { value += 1; }
};

int main(int, char** arguments) {
  constexpr int length = 100;
  const int count = length + static_cast<int>(std::strtol(arguments[2], nullptr, 10));
  thrust::device_vector<int> values(length, 2);
  thrust::device_vector<int> total(1);
  if (std::strcmp(arguments[1], "thrust") == 0) {
    thrust::for_each(values.begin(), values.begin() + count, add_one{});
  }
  size_t bytes = 1024;
  thrust::device_vector<char> workspace(bytes);
  cub::DeviceReduce::Sum(workspace.data().get(), bytes, values.data().get(), total.data().get(), count);
  std::printf("%d\n", static_cast<int>(total[0]));
}
