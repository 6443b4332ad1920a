// Scenarios with faults from many places: threads, files, devices, libraries and graphs.
#include <dlfcn.h>

#include <thread>

#include "process/kernels.cuh"
#include "process/scenario.hpp"

extern "C" int overrun_elsewhere(const char* name);

SCENARIO(threads_and_streams) {
  std::vector<std::thread> threads;
  threads.reserve(8);
  for (int n = 0; n < 8; ++n) {
    threads.emplace_back([n] {
      cudaStream_t stream = nullptr;
      cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
      for (int round = 0; round < 20; ++round) {
        // Not <<<>>>, whose stub from nvcc has a data race of its own.
        fl::ptr<int> p = four_ints("stream " + std::to_string(n));
        int index = 4;
        void* parameters[] = {&p, &index};
        cudaLaunchKernel(write_at, 1, 1, parameters, 0, stream);
        fl::faults();
      }
      cudaStreamSynchronize(stream);
    });
  }
  for (std::thread& thread : threads) thread.join();
  for (const fl::fault& f : fl::faults()) print(f.name + ": " + std::to_string(f.count));
}

SCENARIO(two_files) {
  overrun("x");
  overrun_elsewhere("x");
  overrun_elsewhere("y");
  for (const fl::fault& f : fl::faults()) print(f.name + ": " + std::to_string(f.count));
}

SCENARIO(devices) {
  int count = 0;
  cudaGetDeviceCount(&count);
  for (int device = count - 1; device >= 0; --device) {
    cudaSetDevice(device);
    overrun("on " + std::to_string(device));
    cudaDeviceSynchronize();
  }
}

SCENARIO(plugins) {
  for (const std::string& path : given) {
    void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
    auto* call = reinterpret_cast<int (*)(const char*)>(dlsym(library, "overrun_elsewhere"));
    print("the plugin sees " +
          std::to_string(call(("plugin " + std::to_string(fl::faults().size())).c_str())));
    dlclose(library);
  }
  overrun("after dlclose");
  cudaDeviceSynchronize();
}

SCENARIO(graph) {
  int* data = nullptr;
  cudaStream_t stream = nullptr;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  cudaMalloc(&data, 4 * sizeof(int));
  cudaStreamCreate(&stream);

  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  write_at<<<1, 3, 0, stream>>>(fl::bind(data, 4, std::string("captured ") + "name"), 4);
  fl::check_launch(stream);
  fl::check(cudaStreamEndCapture(stream, &graph));
  fl::check(cudaGraphInstantiate(&executable, graph, 0));

  for (int replay = 1; replay <= 3; ++replay) {
    cudaGraphLaunch(executable, stream);
    cudaStreamSynchronize(stream);
    print(std::to_string(fl::faults().at(0).count));
    if (replay == 2) fl::clear_faults();
  }
}
