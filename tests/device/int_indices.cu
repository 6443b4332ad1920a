// A kernel tests an int subscript of a pointer in 32 bits. These are the edges of that test.
// &p[i] is checked and reads nothing, so a buffer here may claim any size.
#include "support/device.hpp"
#include "support/reaches.hpp"

namespace int_indices {

constexpr std::int64_t two_31 = std::int64_t{1} << 31;

// A thread that faults ends, and leaves its 0.
template <class Index, class T>
__global__ void subscript_each(const fl::ptr<T>* pointers, const reaches::reach* all, int* passed) {
  const unsigned n = blockIdx.x * blockDim.x + threadIdx.x;
  const fl::ptr<T> p = pointers[n];
  const Index i = all[n].index;
  passed[n] = &p[i] == fl::unchecked(p) + i ? 1 : -1;
}

template <class Make, class T>
__global__ void make_each(Make make, const reaches::reach* all, fl::ptr<T>* pointers) {
  const unsigned n = blockIdx.x * blockDim.x + threadIdx.x;
  pointers[n] = make(all[n]);
}

// Seeded subscripts, and room for the pointer of each.
template <class T>
struct subscripts {
  static constexpr unsigned blocks = 64, threads = 128, count = blocks * threads;

  template <class Make>
  void make_in_kernel(Make make) {
    const auto launch = [&] {
      make_each<<<blocks, threads>>>(make, on_device.data(), pointers.data());
    };
    REQUIRE(faults_of(launch).empty());
  }

  template <class Index>
  std::vector<int> passing() const {
    const device_buffer<int> passed{std::vector<int>(count)};
    faults_of([&] {
      subscript_each<Index><<<blocks, threads>>>(pointers.data(), on_device.data(), passed.data());
    });
    return passed.to_host();
  }

  void require_exact() const {
    const std::vector<int> passed = passing<int>();
    for (unsigned n = 0; n < count; ++n) {
      INFO("size ", all[n].size, ", position ", all[n].position, ", index ", all[n].index);
      REQUIRE(passed[n] == all[n].is_inside());
    }
  }

  void require_same_as_64_bits() const {
    const std::vector<int> passed = passing<int>();
    CHECK(passed == passing<std::int64_t>());
    CHECK(std::accumulate(passed.begin(), passed.end(), 0) > 200);
  }

  std::vector<reaches::reach> all = reaches::draw_many(count, 8, std::int64_t{1} << 40);
  device_buffer<reaches::reach> on_device{all};
  device_buffer<fl::ptr<T>> pointers{std::vector<fl::ptr<T>>(count)};
};

}  // namespace int_indices

TEST_CASE("an int subscript faults exactly outside the buffer, whoever moved the pointer" *
          if_checked()) {
  const device_buffer<char> data(std::vector<char>(16));
  char* const raw = data.data();
  int_indices::subscripts<char> s;

  std::vector<fl::ptr<char>> from_host;
  from_host.reserve(s.all.size());
  for (const reaches::reach& r : s.all) {
    from_host.push_back(fl::bind(raw, r.size, "p") + r.position);
  }
  fl::check(cudaMemcpy(s.pointers.data(), from_host.data(), from_host.size() * sizeof from_host[0],
                       cudaMemcpyHostToDevice));
  s.require_exact();

  s.make_in_kernel(
      [=] __device__(const reaches::reach& r) { return fl::bind(raw, r.size, "p") + r.position; });
  s.require_exact();
}

TEST_CASE("an int subscript agrees with a 64-bit one after a cast or a limit" * if_checked()) {
  const device_buffer<int> data(ramp<int>(4));
  int* const raw = data.data();
  fl::init();

  int_indices::subscripts<int2> wider;  // An odd position is misaligned.
  wider.make_in_kernel([=] __device__(const reaches::reach& r) {
    return fl::cast<int2>(fl::bind(raw, r.size, "p") + r.position);
  });
  wider.require_same_as_64_bits();

  int_indices::subscripts<short> narrower;
  narrower.make_in_kernel([=] __device__(const reaches::reach& r) {
    return fl::cast<short>(fl::bind(raw, r.size, "p") + r.position / 2);
  });
  narrower.require_same_as_64_bits();

  int_indices::subscripts<int> limited;
  limited.make_in_kernel([=] __device__(const reaches::reach& r) {
    return fl::limit(fl::bind(raw, r.size + 9, "p") + 4, r.size);
  });
  limited.require_same_as_64_bits();
}

TEST_CASE("an int subscript reaches back, and into the buffer from outside it") {
  const device_buffer<int> data(ramp<int>(10));
  const auto p = bound(data, "p");
  run([=] __device__ {
    fl::ptr<int> q = p + 10;
    DEVICE_CHECK(q[opaque(-1)] == 9 && q[opaque(-10)] == 0);
    q -= opaque(15);
    DEVICE_CHECK(q[opaque(5)] == 0 && q[opaque(short{14})] == 9);
    q = p + opaque(int_indices::two_31);
    DEVICE_CHECK(q[opaque(INT_MIN)] == 0 && q[opaque(INT_MIN + 9)] == 9);
    q = p - opaque(INT_MAX);
    DEVICE_CHECK(q[opaque(INT_MAX)] == 0);
    q += opaque(std::int64_t{1} << 40);
    q -= opaque((std::int64_t{1} << 40) - INT_MAX);
    DEVICE_CHECK(q[opaque(0)] == 0 && q[opaque(9)] == 9);
  });
}

TEST_CASE("a report of an int subscript has its 64-bit place in the buffer" * if_checked()) {
  using int_indices::two_31;
  const device_buffer<char> data(std::vector<char>(16));
  const auto fault_at = [&](std::int64_t size, std::int64_t position, int i) {
    const auto p = fl::bind(data.data(), size, "p");
    const auto f = caught([=] __device__ {
      const fl::ptr<char> q = p + position;
      q[i] = 1;  // faults
    });
    expect(f, kind::out_of_bounds, "p", {position + i}, {size});
  };
  fault_at(16, 0, -1);
  fault_at(16, 0, INT_MIN);
  fault_at(16, 0, INT_MAX);
  fault_at(16, 2 * two_31, 0);  // Its low 32 bits are inside.
  fault_at(16, -two_31, INT_MIN);
  fault_at(16, -two_31, INT_MAX);
  fault_at(two_31, 1, INT_MAX);
  fault_at(4 * two_31, two_31 - 1, INT_MIN);
  fault_at(4 * two_31, 3 * two_31 + 1, INT_MAX);
}

TEST_CASE("no int subscript passes on a null pointer, however it has moved" * if_checked()) {
  const fl::ptr<int> nulls[] = {{}, nullptr, fl::bind(static_cast<int*>(nullptr), 8, "absent")};
  for (const fl::ptr<int>& p : nulls) {
    for (const int i : {INT_MIN, -1, 0, 1, INT_MAX}) {
      CHECK(caught([=] __device__ { p[i] = 1; }).kind == kind::absent);
      const auto moved = caught([=] __device__ {
        const fl::ptr<int> q = p - i;
        q[i] = 1;
      });
      CHECK(moved.kind == kind::absent);
    }
  }
}
