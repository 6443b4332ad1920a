// Runs device code, and collects its faults with the context left alive.
#pragma once

#include <numeric>

#include "common/device_buffer.hpp"
#include "support/faults.hpp"

using example::device_buffer;

// Every fault of the kernels that `launch` starts, first to last.
template <class Launch>
std::vector<fl::fault> faults_of(Launch launch) {
  const std::vector<fl::fault> faults = fl::capture_faults(launch);
  REQUIRE(cudaDeviceSynchronize() == cudaSuccess);
  REQUIRE(cudaGetLastError() == cudaSuccess);
  for (const fl::fault& f : faults) {
    INFO(f);
    REQUIRE(f.device >= 0);
    check_report_is_the_users(f);
  }
  return faults;
}

// The one fault of the kernels that `launch` starts.
template <class Launch>
fl::fault fault_of(Launch launch) {
  const std::vector<fl::fault> faults = faults_of(launch);
  REQUIRE(faults.size() == 1);
  return faults.front();
}

// 0, 1, 2, ...
template <class T>
std::vector<T> ramp(std::size_t count) {
  std::vector<T> values(count);
  std::iota(values.begin(), values.end(), T{});
  return values;
}

template <class T>
fl::ptr<T> bound(const device_buffer<T>& buffer, const char* name) {
  return fl::bind(buffer.data(), buffer.size(), name);
}

#ifdef __CUDACC__

struct launch_shape {
  dim3 grid = 1;
  dim3 block = 1;
  std::size_t shared_bytes = 0;
};

static __device__ int line_of_failed_check;

[[maybe_unused]] static __device__ void device_check(bool holds, int line) {
  if (!holds) line_of_failed_check = line;
}

// CHECK for the body of run().
#define DEVICE_CHECK(...) device_check(static_cast<bool>(__VA_ARGS__), __LINE__)

template <class Body>
__global__ void call(Body body) {
  body();
}

template <class Body>
void launch(Body body, launch_shape shape = {}) {
  call<<<shape.grid, shape.block, shape.shared_bytes>>>(body);
}

// Runs a __device__ lambda that must not fault.
template <class Body>
static void run(Body body, launch_shape shape = {}) {
  int line = 0;
  fl::check(cudaMemcpyToSymbol(line_of_failed_check, &line, sizeof line));
  const auto faults = faults_of([&] { launch(body, shape); });
  if (!faults.empty()) FAIL(faults.front());
  fl::check(cudaMemcpyFromSymbol(&line, line_of_failed_check, sizeof line));
  CHECK_MESSAGE(line == 0, "a DEVICE_CHECK failed on that line");
}

// Runs a __device__ lambda that must fault at one line.
template <class Body>
fl::fault caught(Body body, launch_shape shape = {}) {
  return fault_of([&] { launch(body, shape); });
}

// Hides a constant from the optimiser, so that a check is run and not folded.
template <class T>
__device__ T opaque(T value) {
  const volatile T hidden = value;
  return hidden;
}

#endif
