// The time that a launch and a binding take with the real CUDA runtime, by the host's clock.
//
//   launch_times launches        each way to launch a kernel that does almost nothing
//   launch_times captured        a raw launch into a graph, which an emulator need not run
//   launch_times first-binding   once, since only a new process has a first binding
#include <chrono>
#include <cstdio>
#include <string_view>

#include "common/device_buffer.hpp"
#include "records.hpp"

namespace {

constexpr int threads = 256;
constexpr int blocks = 4;
constexpr int count = blocks * threads;

template <class Input, class Output>
__global__ void add(Input a, Input b, Output sum, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) sum[i] = a[i] + b[i];
}

template <class Body>
double seconds_of(Body body) {
  const auto start = std::chrono::steady_clock::now();
  body();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

void print_time(const std::string& what, const std::vector<double>& seconds) {
  bench::record("host_time").text("what", what).numbers("seconds", seconds).print();
}

// A burst is short enough for CUDA's queue, so that the host never waits for room in it.
template <class Launch>
void time_launches(const std::string& what, cudaStream_t stream, Launch launch) {
  constexpr int burst = 50;
  const int bursts = emulator::active() ? 1 : 40;
  std::vector<double> on_host;
  std::vector<double> until_done;
  for (int repetition = -1; repetition < bench::repetitions; ++repetition) {
    double launching = 0;
    double waiting = 0;
    for (int b = 0; b < bursts; ++b) {
      launching += seconds_of([&] {
        for (int n = 0; n < burst; ++n) launch();
      });
      waiting += seconds_of([&] { fl::check(cudaStreamSynchronize(stream)); });
      fl::check(cudaGetLastError());
    }
    if (repetition < 0) continue;  // The first repetition is a warm-up.
    on_host.push_back(launching / (bursts * burst));
    until_done.push_back((launching + waiting) / (bursts * burst));
  }
  print_time(what + ", on the host", on_host);
  print_time(what + ", until it has run", until_done);
}

void time_each_launch() {
  const example::device_buffer<float> input{std::vector<float>(count)};
  const example::device_buffer<float> output(count);
  cudaStream_t stream = nullptr;
  fl::check(cudaStreamCreate(&stream));

  // As in a real launcher, each launch binds its buffers anew.
  const auto in = [&](const char* name) {
    return fl::bind<const float>(input.data(), count, name);
  };
  const auto out = [&] { return fl::bind(output.data(), count, "sum"); };
  const auto raw = add<const float*, float*>;
  const auto bound = add<fl::ptr<const float>, fl::ptr<float>>;

  time_launches("`<<<>>>` with raw pointers", stream, [&] {
    raw<<<blocks, threads, 0, stream>>>(input.data(), input.data(), output.data(), count);
  });
  time_launches("`<<<>>>` with three bindings", stream,
                [&] { bound<<<blocks, threads, 0, stream>>>(in("a"), in("b"), out(), count); });
  time_launches("`fl::launch` with three bindings", stream, [&] {
    fl::launch(bound, blocks, threads, 0, stream)(in("a"), in("b"), out(), count);
  });
  time_launches("`fl::launch` with `fl::writes_all` too", stream, [&] {
    fl::launch(bound, blocks, threads, 0, stream)(in("a"), in("b"), fl::writes_all(out()), count);
  });
  fl::check(cudaStreamDestroy(stream));
}

void time_captured_launches() {
  constexpr int rounds = 25;
  constexpr int launches = 2000;
  const example::device_buffer<float> a(count), b(count), sum(count);
  cudaStream_t stream = nullptr;
  fl::check(cudaStreamCreate(&stream));
  const auto launch = [&] {
    add<const float*, float*>
        <<<blocks, threads, 0, stream>>>(a.data(), b.data(), sum.data(), count);
  };
  std::vector<double> seconds;
  for (int round = 0; round < rounds; ++round) {
    cudaGraph_t graph = nullptr;
    fl::check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    const double launching = seconds_of([&] {
      for (int n = 0; n < launches; ++n) launch();
    });
    fl::check(cudaStreamEndCapture(stream, &graph));
    fl::check(cudaGetLastError());
    fl::check(cudaGraphDestroy(graph));
    seconds.push_back(launching / launches);
  }
  fl::check(cudaStreamDestroy(stream));
  print_time("A captured launch", seconds);
}

void time_first_binding() {
  float* data = nullptr;
  cudaError_t status = cudaSuccess;
  const double starting = seconds_of([&] { status = cudaMalloc(&data, count * sizeof(float)); });
  fl::ptr<float> bound{};
  const double binding = seconds_of([&] { bound = fl::bind(data, count, "x"); });
  fl::check(status);
  fl::check(cudaFree(fl::unchecked(bound)));
  print_time("The first `cudaMalloc`, which starts CUDA", {starting});
  print_time("The first binding after it", {binding});
}

}  // namespace

int main(int argc, char** argv) try {
  const std::string_view what = argc == 2 ? argv[1] : "";
  if (what == "launches") {
    time_each_launch();
  } else if (what == "captured") {
    time_captured_launches();
  } else if (what == "first-binding") {
    time_first_binding();
  } else {
    std::fputs("usage: launch_times launches|captured|first-binding\n", stderr);
    return 2;
  }
  bench::print_device();
} catch (const std::exception& e) {
  std::fprintf(stderr, "%s\n", e.what());
  return 1;
}
