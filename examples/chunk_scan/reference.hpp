// Mamba-2 in double precision, as the plain recurrence over tokens:
//
//   state[t] = exp(step[t] A) state[t-1] + step[t] outer(x[t], Bm[t])
//   out[t]   = (state[t] . Cm[t] + D x[t]) silu(z[t])
#pragma once

#include <vector>

namespace chunk_scan {

// chunk_scan.hpp says what the letters mean.
struct shape {
  int B, L, H, P, G, S, Q;
};

// Row-major, with the shapes of chunk_scan.hpp. D is [H, P], [H] or empty, and z may be empty.
template <class T>
struct host_inputs {
  std::vector<T> x, Bm, Cm, step, A, D, z, dout;
};

template <class T>
struct host_results {
  std::vector<T> out, ddA;
};

// ddA is the gradient of sum(dout * state . Cm) with respect to step * A, for a state that starts
// from 0 in each chunk. It comes from the adjoint recurrence.
host_results<double> reference(const shape& s, const host_inputs<double>& in);

}  // namespace chunk_scan
