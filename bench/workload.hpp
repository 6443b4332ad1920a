// What the benchmarks run. Each file in workloads/ registers one family of kernels.
#pragma once

#include <cuda_runtime.h>

#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace bench {

// Puts one run of a workload on a stream.
using enqueue_function = std::function<void(cudaStream_t)>;

// Inputs on the device, and the baseline and the port that run on them.
struct job {
  std::shared_ptr<void> inputs;
  enqueue_function baseline;
  enqueue_function port;
  double bytes;  // The least memory traffic that the result needs.
  double flops;
};

struct workload {
  std::string name;
  std::function<job()> prepare;
  bool counted;  // A small size for the emulator to count. The others are timed on a GPU.
};

inline std::vector<workload>& workloads() {
  static std::vector<workload> all;
  return all;
}

// Registers a workload for each size. The emulator counts the first, and a GPU times the others.
// `make` takes a size's numbers as a vector, and returns the job.
template <class Make>
bool add(const std::string& family, const std::vector<std::vector<int>>& sizes, Make make) {
  for (const std::vector<int>& size : sizes) {
    std::string name = family;
    for (const int& n : size) name += (&n == size.data() ? "/" : "x") + std::to_string(n);
    workloads().push_back({name, [=] { return make(size); }, &size == sizes.data()});
  }
  return true;
}

}  // namespace bench
