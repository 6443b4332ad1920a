// The launchers of the quantiser and the product.
#include <algorithm>
#include <climits>

#include "common/refuse.hpp"
#include "scale_cache/product.cuh"
#include "scale_cache/quantise.cuh"

namespace scale_cache {
namespace {

using example::refuse_unless;

void require_shape(const shape& s) {
  refuse_unless(std::min({s.M, s.N, s.O}) >= 0, "scale_cache: M, N and O are ", s.M, ", ", s.N,
                " and ", s.O, ", and none may be negative.");
  refuse_unless(s.K > 0 && s.K % 16 == 0, "scale_cache: K is ", s.K,
                ", and needs to be a positive multiple of 16. Pad the features with zeros.");
  refuse_unless(s.O <= s.K, "scale_cache: there are ", s.O, " outlier columns among only ", s.K,
                '.');
}

// The kernels' offsets are ints, and run up to a tile past the end under their masks.
void require_offsets(const char* name, int rows, int columns) {
  refuse_unless((std::int64_t{rows} + tile) * columns <= INT_MAX, "scale_cache: ", name, " has ",
                rows, " rows of ", columns, ", too many for 32-bit offsets. Split the rows.");
}

void require_cache(const shape& s, const activations& a) {
  refuse_unless(s.M <= a.cache_rows, "scale_cache: x_scale has room for ", a.cache_rows,
                " rows, and needs ", s.M, ". Size it from M.");
}

void require_aligned(const std::string& name, fl::ptr<const void> p) {
  example::require_aligned("scale_cache: " + name, fl::unchecked(p));
}

}  // namespace

void check_outliers(const std::vector<int>& ind, int K) {
  std::vector<bool> taken(std::max(K, 0));
  for (const int column : ind) {
    refuse_unless(column >= 0 && column < K, "scale_cache: outlier column ", column,
                  " is not in [0, ", K, ").");
    refuse_unless(!taken[column], "scale_cache: outlier column ", column, " is listed twice.");
    taken[column] = true;
  }
}

void quantise(const shape& s, const inputs& in, const activations& out, cudaStream_t stream) {
  require_shape(s);
  require_offsets("x", s.M, std::max(in.pitch, s.K));
  require_cache(s, out);
  refuse_unless(in.pitch >= s.K && in.pitch % 8 == 0, "scale_cache: the pitch of x is ", in.pitch,
                ", and needs to be a multiple of 8 that is at least ", s.K, ". Copy x.");
  require_aligned("x", in.x);
  require_aligned("gamma", in.gamma);
  require_aligned("xn", out.xn);
  require_aligned("xq", out.xq);
  if (s.M == 0) return;

  fl::launch(quantise_kernel, s.M, row_threads, 0, stream)(
      s.K, s.O, in.pitch, in.x, in.gamma, in.ind, out.xn, out.xo, out.xq, out.x_scale);
  fl::check_launch(stream);
}

void multiply(const shape& s, const activations& in, const weights& w, fl::ptr<__half> y,
              cudaStream_t stream) {
  constexpr int max_features = INT_MAX / (128 * 128);
  constexpr int max_rows = 65535 * tile;
  require_shape(s);
  refuse_unless(s.K <= max_features, "scale_cache: K is ", s.K, ", and beyond ", max_features,
                " the 32-bit sums can overflow. Split the features.");
  refuse_unless(s.M <= max_rows, "scale_cache: M is ", s.M, ", and a grid holds ", max_rows,
                ". Split the rows.");
  require_offsets("xq", s.M, s.K);
  require_offsets("wq", s.N, s.K);
  require_offsets("y", s.M, s.N);
  require_cache(s, in);
  require_aligned("xq", in.xq);
  require_aligned("wq", w.wq);
  if (s.M == 0 || s.N == 0) return;

  const dim3 grid((s.N + tile - 1) / tile, (s.M + tile - 1) / tile);
  fl::launch(product_kernel, grid, dim3(side, side), 0, stream)(
      s.M, s.K, s.N, s.O, in.xq, in.x_scale, in.xo, w.wq, w.w_scale, w.wo, y);
  fl::check_launch(stream);
}

}  // namespace scale_cache
