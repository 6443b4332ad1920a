// Runs the tour. It prints the line of each fault, and then the result of a clean run.
#include <cstdio>

#include "tour.cuh"

struct sample {
  char tag;
  float value;
};

__global__ void write_sample(fl::ptr<sample> out) { *out = {1, 2}; }

int main() try {
  float* data = nullptr;
  fl::check(cudaMalloc(&data, 32 * sizeof(float)));
  fl::check(cudaMemset(data, 0, 32 * sizeof(float)));
  fl::set_on_fault(fl::on_fault::exit_thread);
  for (int n = FAULTLINE_CHECKED ? 32 : -1; n >= -1; --n) {
    fl::launch(tour, 1, 1)(fl::bind(data, 16, "p"), {data + 16, {4, 4}, {4, 1}, "q"}, n);
    cudaDeviceSynchronize();
    for (const fl::fault& f : fl::faults()) std::printf("%s:%d\n", f.file.c_str(), f.line);
    fl::clear_faults();
  }
  const auto last = fl::limit(fl::cast<sample>(fl::bind(data, 32, "last") + 30), 1);
  fl::launch(write_sample, 1, 1)(fl::writes_all(last));
  float result = 0;
  fl::check(cudaMemcpy(&result, data, sizeof result, cudaMemcpyDeviceToHost));
  std::printf("%g\n", static_cast<double>(result));
} catch (const fl::error& e) {
  std::puts(e.what());
  return 1;
}
