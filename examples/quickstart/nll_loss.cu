// A kernel on views, given a label that is one too large. Run it with
//
//   ./dev run examples/quickstart/nll_loss.cu -DFAULTLINE_CHECKED=1
#include <cstdio>

#include <faultline/faultline.hpp>

namespace fl = faultline;

__global__ void nll_loss(fl::tensor<const float, 2> scores, fl::span<const int> labels,
                         fl::span<float> loss) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < loss.size()) loss[i] = -scores(i, labels[i]);
}

void run(const float* scores, const int* labels, float* loss) {
  fl::launch(nll_loss, 1, 32)({scores, {4, 10}, "scores"}, {labels, 4, "labels"},
                              {loss, 4, "loss"});
}

int main() try {
  float* scores = nullptr;
  float* loss = nullptr;
  int* labels = nullptr;
  const int given[] = {3, 0, 10, 7};
  fl::check(cudaMalloc(&scores, 40 * sizeof(float)));
  fl::check(cudaMalloc(&loss, 4 * sizeof(float)));
  fl::check(cudaMalloc(&labels, sizeof given));
  fl::check(cudaMemcpy(labels, given, sizeof given, cudaMemcpyHostToDevice));

  run(scores, labels, loss);
  fl::check(cudaDeviceSynchronize());
  std::puts("Nothing was noticed.");
} catch (const fl::error& e) {
  if (e.faults().empty()) std::puts(e.what());  // The report of a fault is on stderr already.
  return 1;
}
