// This program sees no CUDA header and links no CUDA library.
#include <faultline/interop/dlpack.hpp>

#include "support/faults.hpp"

TEST_CASE("fl::on_cpu needs nothing of CUDA") {
  int values[] = {4, 5, 6};
  std::int64_t shape[] = {3};
  const DLTensor tensor{values, {kDLCPU, 0}, 1, {kDLInt, 32, 1}, shape, nullptr, 0};
  CHECK(fl::from_dlpack<fl::span<int>>(tensor, "x", fl::on_cpu)[2] == 6);
}
