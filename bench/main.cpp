// Google Benchmark's command line, or --count to run each small workload once for the emulator.
#include <benchmark/benchmark.h>
#include <cuda_runtime.h>

#include <cstdio>
#include <faultline/faultline.hpp>
#include <string_view>

#include "emulator/control.hpp"
#include "workload.hpp"

namespace fl = faultline;

namespace {

double attribute(cudaDeviceAttr which) {
  int value = 0;
  fl::check(cudaDeviceGetAttribute(&value, which, 0));
  return value;
}

double peak_bytes_per_second() {
  return 2e3 * attribute(cudaDevAttrMemoryClockRate) * attribute(cudaDevAttrGlobalMemoryBusWidth) /
         8;
}

// For fp32 without tensor cores, so kernels that use them, or dp4a, can pass it.
double peak_flops() {
  const double capability = 10 * attribute(cudaDevAttrComputeCapabilityMajor) +
                            attribute(cudaDevAttrComputeCapabilityMinor);
  const double lanes = capability <= 80 ? 64 : 128;
  return 2e3 * lanes * attribute(cudaDevAttrMultiProcessorCount) * attribute(cudaDevAttrClockRate);
}

// The emulator is never timed as if it were a GPU.
bool has_gpu() {
  int devices = 0;
  return !emulator::active() && cudaGetDeviceCount(&devices) == cudaSuccess && devices > 0;
}

// A checked launcher waits for each of its kernels, and those gaps would be timed too. It does not
// wait during a capture, so every form runs as a graph.
class replay {
 public:
  explicit replay(const bench::form& form) {
    fl::check(cudaStreamCreate(&stream));
    fl::check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    form(stream);
    fl::check(cudaStreamEndCapture(stream, &graph_));
    fl::check(cudaGraphInstantiate(&executable_, graph_, 0));
  }
  replay(const replay&) = delete;
  ~replay() {
    cudaGraphExecDestroy(executable_), cudaGraphDestroy(graph_), cudaStreamDestroy(stream);
  }

  void launch() const { fl::check(cudaGraphLaunch(executable_, stream)); }

  cudaStream_t stream = nullptr;

 private:
  cudaGraph_t graph_ = nullptr;
  cudaGraphExec_t executable_ = nullptr;
};

void time_on_gpu(benchmark::State& state, const bench::workload& w, bool twin) {
  const bench::job job = w.prepare();
  const replay kernels(twin ? job.twin : job.port);
  cudaEvent_t start = nullptr;
  cudaEvent_t stop = nullptr;
  fl::check(cudaEventCreate(&start));
  fl::check(cudaEventCreate(&stop));
  kernels.launch();  // To warm up.

  for ([[maybe_unused]] const auto& iteration : state) {
    float milliseconds = 0;
    fl::check(cudaEventRecord(start, kernels.stream));
    kernels.launch();
    fl::check(cudaEventRecord(stop, kernels.stream));
    fl::check(cudaEventSynchronize(stop));
    fl::check(cudaEventElapsedTime(&milliseconds, start, stop));
    state.SetIterationTime(milliseconds / 1e3);
  }
  state.counters["bytes/s"] = {job.bytes, benchmark::Counter::kIsIterationInvariantRate};
  state.counters["flop/s"] = {job.flops, benchmark::Counter::kIsIterationInvariantRate};
  state.counters["peak bytes/s"] = peak_bytes_per_second();
  state.counters["peak flop/s"] = peak_flops();

  cudaEventDestroy(start), cudaEventDestroy(stop);
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc == 2 && std::string_view(argv[1]) == "--count") {
    for (const bench::workload& w : bench::workloads()) {
      if (!w.counted) continue;
      std::fprintf(stderr, "workload %s\n", w.name.c_str());
      const bench::job job = w.prepare();
      for (const bench::form& form : {job.twin, job.port}) {
        const replay kernels(form);
        kernels.launch();
        fl::check(cudaStreamSynchronize(kernels.stream));
      }
    }
    return 0;
  }

  if (!has_gpu()) std::fputs("There is no GPU, so the kernels are not timed.\n", stderr);
  for (const bench::workload& w : bench::workloads()) {
    if (w.counted || !has_gpu()) continue;
    for (const bool twin : {true, false}) {
      const std::string name = "gpu/" + w.name + (twin ? "/twin" : "/port");
      // NOLINTNEXTLINE(readability-redundant-string-cstr): versions before 1.8 take no string.
      benchmark::RegisterBenchmark(name.c_str(), time_on_gpu, w, twin)->UseManualTime();
    }
  }
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  benchmark::RunSpecifiedBenchmarks();
} catch (const std::exception& e) {
  std::fprintf(stderr, "%s\n", e.what());
  return 1;
}
