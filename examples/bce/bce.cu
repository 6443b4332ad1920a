// The launchers of the loss and its gradient.
#include <algorithm>
#include <climits>

#include "bce/kernels.cuh"
#include "common/refuse.hpp"

namespace bce {
namespace {

// A grid-stride index may run one grid past the end, and must not overflow there.
constexpr std::int64_t max_elements = INT_MAX - max_blocks * threads;

int blocks_for(int n) { return std::min((n + 4 * threads - 1) / (4 * threads), max_blocks); }

// How many float4s cover n floats. It is 0 unless every buffer is aligned to 16 bytes.
template <class... Pointer>
int vectors_in(int n, Pointer... buffers) {
  const auto bits = (reinterpret_cast<std::uintptr_t>(fl::unchecked(buffers)) | ...);
  return bits % sizeof(float4) == 0 ? n / 4 : 0;
}

}  // namespace

int size_of(const shape& s) {
  const example::extents extents{s.batch, s.channels, s.height, s.width};
  std::int64_t n = 1;
  for (const auto extent : extents) n = std::min(n * std::abs(extent), max_elements + 1);
  if (n > max_elements || *std::min_element(extents.begin(), extents.end()) < 0) {
    throw std::invalid_argument("bce: the shape is " + example::text_of(extents) +
                                ", and needs extents of 0 or more with at most " +
                                std::to_string(max_elements) + " elements in all.");
  }
  return static_cast<int>(n);
}

void loss(const shape& s, fl::ptr<const float> p, fl::ptr<const float> t, fl::ptr<sums> partials,
          fl::ptr<summary> result, cudaStream_t stream) {
  const int n = size_of(s);
  const int blocks = blocks_for(n);
  if (n == 0) return;
  fl::launch(sums_kernel, blocks, threads, 0, stream)(n, vectors_in(n, p, t), p, t, partials, s);
  fl::check_launch(stream);
  fl::launch(summary_kernel, 1, threads, 0, stream)(n, blocks, partials, result);
  fl::check_launch(stream);
}

void gradient(const shape& s, fl::ptr<const float> p, fl::ptr<const float> t,
              fl::ptr<const summary> result, fl::ptr<float> dp, cudaStream_t stream) {
  const int n = size_of(s);
  if (n == 0) return;
  fl::launch(gradient_kernel, blocks_for(n), threads, 0, stream)(n, vectors_in(n, p, t, dp), p, t,
                                                                 result, dp);
  fl::check_launch(stream);
}

}  // namespace bce
