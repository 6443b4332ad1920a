// WKV6 in double precision, from its definition as a sum over pairs of tokens. It shares no
// recurrence with the kernels.
#pragma once

#include <vector>

namespace wkv {

struct shape {
  int batch, tokens, heads, head_size;
};

// Row-major, with the shapes of wkv.hpp. w is the raw decay.
template <class T>
struct host_inputs {
  std::vector<T> r, k, v, w, u, gy;
};

template <class T>
struct host_results {
  std::vector<T> y, gr, gk, gv, gw, gu;
};

// The gradients are those of sum(y * gy).
host_results<double> reference(const shape& s, const host_inputs<double>& in);

}  // namespace wkv
