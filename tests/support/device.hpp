// Runs device code, and collects its faults with the context left alive.
#pragma once

#include <numeric>

#include "common/device_buffer.hpp"
#include "support/faults.hpp"

using example::device_buffer;

// Every fault of the kernels that `launch` starts, first to last.
template <class Launch>
std::vector<fl::fault> faults_of(Launch launch) {
  fl::init();
  fl::set_on_fault(fl::on_fault::exit_thread);
  try {
    launch();
  } catch (const fl::error& e) {
    if (e.faults().empty() || e.faults().front().device < 0) throw;
  }
  const cudaError_t status = cudaDeviceSynchronize();
  std::vector<fl::fault> faults = fl::faults();
  fl::clear_faults();
  REQUIRE(status == cudaSuccess);
  REQUIRE(cudaGetLastError() == cudaSuccess);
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

template <class Body>
__global__ void call(Body body) {
  body();
}

// Runs a __device__ lambda that must not fault.
template <class Body>
void run(Body body, launch_shape shape = {}) {
  const auto faults =
      faults_of([&] { call<<<shape.grid, shape.block, shape.shared_bytes>>>(body); });
  REQUIRE_MESSAGE(faults.empty(), fl::to_string(faults.front()));
}

// Runs a __device__ lambda that must fault at one line.
template <class Body>
fl::fault caught(Body body, launch_shape shape = {}) {
  return fault_of([&] { call<<<shape.grid, shape.block, shape.shared_bytes>>>(body); });
}

#endif
