// Bidirectional WKV6, the token mixing of Vision-RWKV. README.md has the formulas and the bug.
#pragma once

#include <cuda_runtime.h>

#include <faultline/faultline.hpp>

namespace fl = faultline;

namespace wkv {

inline constexpr int head_size = 64;

// [batch, tokens, channels], where channels = heads * head_size.
template <class T>
using sequence = fl::tensor<T, 3, fl::offset32, fl::required>;

template <class T>
using matrix = fl::tensor<T, 2, fl::offset32, fl::required>;

struct inputs {
  sequence<const float> r, k, v;
  sequence<const float> e;  // -exp(w), for the raw decay w.
  matrix<const float> u;    // [heads, head_size]
};

struct gradients {
  sequence<float> r, k, v, w;
  matrix<float> u;  // [batch, channels], to be summed over the batch.
};

// Each throws std::invalid_argument if the shapes disagree, and does nothing if they are empty.
void forward(const inputs& in, sequence<float> y, cudaStream_t stream = nullptr);

void backward(const inputs& in, sequence<const float> gy, const gradients& out,
              sequence<float> workspace, cudaStream_t stream = nullptr);

// The part of the backward pass that computes the gradient of w.
void backward_decay(const inputs& in, sequence<const float> gy, sequence<float> gw,
                    sequence<float> workspace, cudaStream_t stream = nullptr);

}  // namespace wkv
