// Seeded random accesses on the device, one a thread.
#include "support/device.hpp"
#include "support/shapes.hpp"
#include "support/trials.hpp"

namespace {

// A thread that faults ends, and leaves its -1.
__global__ void attempt(const trials::trial* all, int count, fl::ptr<const int> buffer,
                        int* values) {
  const int n = blockIdx.x * blockDim.x + threadIdx.x;
  if (n < count) values[n] = trials::read(all[n], buffer);
}

__global__ void make_views(const shapes::shape* all, const char* data, int* made) {
  const int n = blockIdx.x * blockDim.x + threadIdx.x;
  shapes::make(all[n], data);
  made[n] = 1;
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

TEST_CASE("a shape is refused if and only if it is negative or too large" * if_checked()) {
  const std::vector<shapes::shape> all = shapes::draw_many(4096, 4);
  const device_buffer<shapes::shape> on_device(all);
  const device_buffer<char> data(std::vector<char>(1));
  const device_buffer<int> made(std::vector<int>(all.size()));
  fl::init();

  const auto faults =
      faults_of([&] { make_views<<<32, 128>>>(on_device.data(), data.data(), made.data()); });

  const std::vector<int> actual = made.to_host();
  for (std::size_t n = 0; n < all.size(); ++n) REQUIRE(actual[n] == shapes::is_legal(all[n]));
  CHECK(faults.size() == static_cast<std::size_t>(shapes::form::count));
  for (const fl::fault& f : faults) CHECK(contains(f.message, "Shape ["));
}
