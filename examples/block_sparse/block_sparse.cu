// The launchers of the block-sparse products.
#include <climits>

#include "block_sparse/kernels.cuh"

namespace block_sparse {
namespace {

using example::refuse_unless;

constexpr int grid_limit = 65535;  // The limit of grid.y and grid.z.

template <class View>
void require_extent(const char* name, const View& view, int dim, std::int64_t needed,
                    const char* reason) {
  refuse_unless(view.extent(dim) == needed, "block_sparse: dim ", dim, " of ", name, " is ",
                view.extent(dim), ", and needs to be ", needed, ", ", reason, '.');
}

template <class View>
void require_aligned(const std::string& name, const View& view) {
  example::require_aligned("block_sparse: " + name, fl::unchecked(view.data()));
}

int block_size_of(sparse<const __half> s) {
  require_block_size(s.extent(2));
  require_extent("s", s, 3, s.extent(2), "as blocks are square");
  require_aligned("s", s);
  refuse_unless(s.extent(0) <= grid_limit, "block_sparse: the batch is ", s.extent(0),
                ", and a grid holds ", grid_limit, ". Split it.");
  return static_cast<int>(s.extent(2));
}

// Checks x's shape and strides against s and `like`, the product's other dense tensor.
void require_dense(const char* name, operand x, operand like, sparse<const __half> s) {
  require_extent(name, x, 0, s.extent(0), "the batch of s");
  require_extent(name, x, 1, like.extent(1), "the heads of the other dense tensor");
  require_extent(name, x, 3, like.extent(3), "the features of the other dense tensor");
  refuse_unless(x.extent(2) % s.extent(2) == 0, "block_sparse: ", name, " has ", x.extent(2),
                " tokens, and needs a multiple of ", s.extent(2), ". Pad it.");
  refuse_unless(x.extent(3) % 8 == 0, "block_sparse: ", name, " has ", x.extent(3),
                " features, and needs a multiple of 8. Pad it.");
  for (int dim = 0; dim < 4; ++dim) {
    refuse_unless(x.extent(dim) <= INT_MAX, "block_sparse: dim ", dim, " of ", name, " is ",
                  x.extent(dim), ", too long for 32-bit indices. Split it.");
    const bool suits = dim == 3 ? x.stride(dim) == 1 : x.stride(dim) % 8 == 0;
    refuse_unless(suits || x.extent(dim) <= 1 || x.empty(), "block_sparse: stride ", dim, " of ",
                  name, " is ", x.stride(dim), ", and 16-byte loads need ",
                  dim == 3 ? "1" : "a multiple of 8", ". Copy it.");
  }
  require_aligned(name, x);
}

dimensions dimensions_of(operand by_query, operand by_key, sparse<const __half> s) {
  const auto extent = [](const auto& x, int dim) { return static_cast<int>(x.extent(dim)); };
  return {extent(s, 0),      extent(by_key, 1), extent(by_query, 2),
          extent(by_key, 2), extent(by_key, 3), extent(s, 1)};
}

strides strides_of(operand x) {
  return {static_cast<int>(x.stride(0)), static_cast<int>(x.stride(1)),
          static_cast<int>(x.stride(2))};
}

}  // namespace

void sdd(operand q, operand k, block_list table, sparse<__half> s, cudaStream_t stream) {
  const int block_size = block_size_of(s);
  require_dense("q", q, q, s);
  require_dense("k", k, q, s);
  require_extent("table", table, 0, s.extent(1), "the blocks of s");
  require_extent("table", table, 1, 3, "for head, row and column");
  if (s.empty()) return;

  const dimensions size = dimensions_of(q, k, s);
  const auto kernel = block_size == 64 ? sdd_kernel<64> : sdd_kernel<32>;
  fl::launch(kernel, dim3(size.blocks, size.Z), threads, 0, stream)(
      size, q.data(), strides_of(q), k.data(), strides_of(k), table.data(), s.data());
  fl::check_launch(stream);
}

void dsd(sparse<const __half> s, operand v, step_list lut, result o, cudaStream_t stream) {
  const int block_size = block_size_of(s);
  require_dense("v", v, v, s);
  require_dense("o", o, v, s);
  const std::int64_t rows = o.extent(1) * o.extent(2) / block_size;
  const std::int64_t entries = dsd_table_size(rows, s.extent(1), block_size);
  refuse_unless(lut.size() >= entries, "block_sparse: lut has ", lut.size(), " entries, and needs ",
                entries, " for the rows of o and the blocks of s. Build it from their layout.");
  require_aligned("lut", lut);
  refuse_unless(v.extent(3) <= grid_limit * width, "block_sparse: v has ", v.extent(3),
                " features, and a grid holds ", grid_limit * width, ". Split them.");
  if (o.empty()) return;

  const dimensions size = dimensions_of(o, v, s);
  const dim3 grid(static_cast<unsigned>(rows), (size.D + width - 1) / width, size.Z);
  const auto kernel = block_size == 64 ? dsd_kernel<64> : dsd_kernel<32>;
  fl::launch(kernel, grid, threads, 0, stream)(size, s.data(), v.data(), strides_of(v), lut.data(),
                                               static_cast<int>(lut.size()), o.data());
  fl::check_launch(stream);
}

}  // namespace block_sparse
