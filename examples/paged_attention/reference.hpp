// Attention of one query in double precision, with no pages and no running softmax.
#pragma once

#include <vector>

namespace paged_attention {

using row = std::vector<double>;

// softmax(scale keys query) values, with a row of each for each token. Zeros if there is no token.
row reference(const row& query, const std::vector<row>& keys, const std::vector<row>& values,
              double scale);

}  // namespace paged_attention
