// Each kernel reads `other`, writes an element that may be the same, and must read `other` again.
// With the read through the view, that is three loads of global memory. For test_main_loops.py.
#include <faultline/faultline.hpp>

namespace fl = faultline;

using input = fl::span<const float, fl::read_only>;

struct raw {
  float* data;
};

struct params {
  input x;
  float* y;
};

__global__ void made_in_the_kernel(raw all, raw other, int i, float* seen) {
  const input x(all.data, 2);
  const float before = other.data[i];
  all.data[i + 2] = x[i] + 40;
  const float after = other.data[i];
  seen[0] = before, seen[1] = after;
}

__global__ void in_a_struct(params p, raw other, int i, float* seen) {
  const float before = other.data[i];
  p.y[i] = p.x[i] + 40;
  const float after = other.data[i];
  seen[0] = before, seen[1] = after;
}
