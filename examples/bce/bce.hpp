// ChangeViT's loss: binary cross entropy plus Dice. README.md has the formulas and the bug.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>

#include <faultline/faultline.hpp>

namespace fl = faultline;

namespace bce {

// The shape of the probabilities, the targets and the gradient, which are all contiguous.
struct shape {
  int batch, channels, height, width;
};

// The sums of the cross entropy, of p t, and of p + t.
struct sums {
  float entropy, overlap, mass;
};

struct summary {
  float loss, entropy, dice;
  float mass;  // Dice's denominator, which the gradient needs.
};

inline constexpr int max_blocks = 2048;

// The number of elements. It throws std::invalid_argument if an int cannot index them.
int size_of(const shape& s);

// Every p and t must lie in [0, 1]. `partials` is scratch, with room for `max_blocks`. Both
// functions do nothing for an empty shape.
void loss(const shape& s, fl::ptr<const float> p, fl::ptr<const float> t, fl::ptr<sums> partials,
          fl::ptr<summary> result, cudaStream_t stream = nullptr);

// The gradient of the loss with respect to p, given what loss() wrote.
void gradient(const shape& s, fl::ptr<const float> p, fl::ptr<const float> t,
              fl::ptr<const summary> result, fl::ptr<float> dp, cudaStream_t stream = nullptr);

}  // namespace bce
