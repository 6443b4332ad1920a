// Both products in double precision, as dense products with blocks gathered or scattered by the
// layout. They use neither of the kernels' tables.
#pragma once

#include <vector>

#include "block_sparse/layout.hpp"

namespace block_sparse {

struct shape {
  int batch, block_size, features;
};

// q, k and v are [tokens, batch, heads, features], as a model's projections leave them. s and o are
// row-major, with the shapes of block_sparse.hpp.
std::vector<double> reference_sdd(const layout& l, const shape& size, const std::vector<double>& q,
                                  const std::vector<double>& k);

std::vector<double> reference_dsd(const layout& l, const shape& size, const std::vector<double>& s,
                                  const std::vector<double>& v);

}  // namespace block_sparse
