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

// The program that `faultline run` builds has no ports, and nor has the one that it is compared
// with.
#ifdef BENCH_BASELINES_ONLY
inline constexpr bool with_ports = false;
#else
inline constexpr bool with_ports = true;
#endif

// Inputs on the device, and the baseline and the port that run on them.
struct job {
  job(std::shared_ptr<void> on_device, enqueue_function raw, double traffic, double arithmetic)
      : inputs(std::move(on_device)), baseline(std::move(raw)), bytes(traffic), flops(arithmetic) {}

  // A program with no ports never calls `ported`, and so links without its kernels.
  template <class Enqueue>
  job(std::shared_ptr<void> on_device, enqueue_function raw, [[maybe_unused]] Enqueue ported,
      double traffic, double arithmetic)
      : job(std::move(on_device), std::move(raw), traffic, arithmetic) {
    if constexpr (with_ports) port = std::move(ported);
  }

  std::shared_ptr<void> inputs;
  enqueue_function baseline;
  enqueue_function port;  // Empty if there is none.
  double bytes;           // The least memory traffic that the result needs.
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
