// The scale_cache example without fixes/outlier_column.patch: a column of K.
#include "scale_cache_checks.hpp"

TEST_CASE("an outlier column of K is caught in every row, not only the last" * if_checked()) {
  const fl::fault f = fault_at({3, 512, 8, 1});
  expect(f, kind::out_of_bounds, "xn", {512}, {512}, "= row[column]");
  CHECK(f.count == 3);
}
