// Seeded random accesses on the device, one a thread.
#include "support/device.hpp"
#include "support/trials.hpp"

namespace {

// A thread that faults ends, and leaves its -1.
__global__ void attempt(const trials::trial* all, int count, fl::ptr<const int> buffer,
                        int* values) {
  const int n = blockIdx.x * blockDim.x + threadIdx.x;
  if (n < count) values[n] = trials::read(all[n], buffer);
}

}  // namespace

TEST_CASE("an access faults if and only if it is bad, and otherwise reads the right element") {
  const std::vector<trials::trial> all = trials::draw_many(40000, 2);
  const device_buffer<trials::trial> on_device(all);
  const device_buffer<int> data(ramp<int>(trials::buffer_size));
  const device_buffer<int> values(std::vector<int>(all.size(), -1));
  const auto count = static_cast<int>(all.size());

  const auto faults = faults_of([&] {
    attempt<<<(count + 127) / 128, 128>>>(on_device.data(), count, bound(data, "buffer"),
                                          values.data());
  });

  const std::vector<int> actual = values.to_host();
  std::uint64_t bad = 0;
  for (int n = 0; n < count; ++n) {
    REQUIRE(actual[n] == trials::model(all[n]).value_or(-1));
    bad += actual[n] == -1;
  }
  std::uint64_t counted = 0;
  for (const fl::fault& f : faults) counted += f.count;
  CHECK(counted == bad);
}
