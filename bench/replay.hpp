// A workload's baseline or port, captured in a graph so that its time leaves out the host's work.
#pragma once

#include <cuda_runtime.h>

#include <faultline/faultline.hpp>

#include "workload.hpp"

namespace bench {

class replay {
 public:
  explicit replay(const enqueue_function& enqueue) {
    faultline::check(cudaStreamCreate(&stream_));
    faultline::check(cudaEventCreate(&start_));
    faultline::check(cudaEventCreate(&stop_));
    faultline::check(cudaStreamBeginCapture(stream_, cudaStreamCaptureModeGlobal));
    enqueue(stream_);
    faultline::check(cudaStreamEndCapture(stream_, &graph_));
    faultline::check(cudaGetLastError());  // A launch that CUDA refused is not in the graph.
    faultline::check(cudaGraphInstantiate(&executable_, graph_, 0));
  }
  replay(const replay&) = delete;
  ~replay() {
    cudaGraphExecDestroy(executable_), cudaGraphDestroy(graph_);
    cudaEventDestroy(start_), cudaEventDestroy(stop_), cudaStreamDestroy(stream_);
  }

  int nodes() const {
    std::size_t count = 0;
    faultline::check(cudaGraphGetNodes(graph_, nullptr, &count));
    return static_cast<int>(count);
  }

  // Runs the graph `count` times without a pause, and returns the mean seconds of one run.
  double run(int count = 1) const {
    float milliseconds = 0;
    faultline::check(cudaEventRecord(start_, stream_));
    for (int n = 0; n < count; ++n) faultline::check(cudaGraphLaunch(executable_, stream_));
    faultline::check(cudaEventRecord(stop_, stream_));
    faultline::check(cudaEventSynchronize(stop_));
    faultline::check(cudaEventElapsedTime(&milliseconds, start_, stop_));
    return milliseconds / 1e3 / count;
  }

 private:
  cudaStream_t stream_ = nullptr;
  cudaEvent_t start_ = nullptr;
  cudaEvent_t stop_ = nullptr;
  cudaGraph_t graph_ = nullptr;
  cudaGraphExec_t executable_ = nullptr;
};

}  // namespace bench
