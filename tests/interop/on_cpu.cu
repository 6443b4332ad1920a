// A program of its own, since no other binding may come before these.
#include <faultline/interop/dlpack.hpp>

#include "support/faults.hpp"

namespace {

// Where this file's kernels would write a fault.
std::uintptr_t channel_of_this_file() {
  std::uintptr_t channel = 0;
  REQUIRE(cudaMemcpyFromSymbol(&channel, fl::detail::file_channel, sizeof channel) == cudaSuccess);
  return channel;
}

}  // namespace

TEST_CASE("a binding that is made on_cpu does not connect, though a context exists") {
  int values[] = {4, 5, 6};
  std::int64_t shape[] = {3};
  const DLTensor tensor{values, {kDLCPU, 0}, 1, {kDLInt, 32, 1}, shape, nullptr, 0};
  const std::uintptr_t stand_in = channel_of_this_file();

  CHECK(fl::from_dlpack<fl::span<int>>(tensor, "x", fl::on_cpu)[2] == 6);
  CHECK(fl::from_dlpack<fl::strided<int, 1>>(tensor, "x", fl::on_cpu).subview(0, 1, 2)[0] == 5);
  CHECK(fl::from_dlpack<fl::ptr<int>>(tensor, "x", fl::on_cpu)[0] == 4);
  CHECK(channel_of_this_file() == stand_in);

  fl::bind(values, 3, "x");
  CHECK(channel_of_this_file() != stand_in);
}
