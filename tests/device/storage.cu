// fl::array in shared and per-thread memory, and dynamic shared memory.
#include "support/device.hpp"

namespace {

struct alignas(32) stage {
  fl::array<short, 3, 5> tile;
};

struct quantised {
  float scale;
  unsigned char qs[8];
};

static_assert(std::is_trivial_v<fl::array<float, 4, 8>> && std::is_aggregate_v<fl::array<int, 2>>);
static_assert(sizeof(fl::array<short, 3, 5>) == 30 && alignof(fl::array<double, 2>) == 8);
static_assert(fl::array<int, 2, 3, 4>::size() == 24 && fl::array<int, 2, 3, 4>::rank() == 3);

__constant__ fl::array<int, 3> primes{2, 3, 5};

__device__ int second(fl::ptr<const int> p) { return p[1]; }

}  // namespace

TEST_CASE("an array behaves as a C array does") {
  run([] __device__ {
    fl::array<int, 4> a{1, 2, 3};
    const fl::array<int, 2, 3> m{{{1, 2, 3}, {4, 5, 6}}};
    DEVICE_CHECK(a[opaque(2)] == 3 && a[3] == 0 && a(1) == 2 && *(a + 2) == 3 && second(a) == 2);
    DEVICE_CHECK(m[1][2] == 6 && m(opaque(1), 0) == 4 && *(m[1] + 1) == 5 && second(m[0]) == 2);
    DEVICE_CHECK(m.data()[5] == 6 && m.extent(1) == 3 && m.elements()[1][1] == 5);
    DEVICE_CHECK(primes[opaque(2)] == 5);

    int sum = 0;
    for (const int n : a) sum += n;
    DEVICE_CHECK(sum == 6 && *fl::cast<unsigned>(m[1]) == 4);

    auto row = m[1];  // A view, not a copy.
    DEVICE_CHECK(&row[0] == &m(1, 0));

    int c_array[2][2] = {{7, 8}, {9, 10}};
    fl::view(a, "a")[0] = 11;
    DEVICE_CHECK(fl::view(c_array, "c")(1, 0) == 9 && fl::view(m)[1][2] == 6 && a[0] == 11);
  });
}

TEST_CASE("a shared tile is transposed through, in whole vectors") {
  const device_buffer<int> data(ramp<int>(64));
  const fl::tensor<int, 2> x(data.data(), {8, 8}, "x");
  run(
      [=] __device__ {
        alignas(16) __shared__ fl::array<int, 8, 12> tile;
        __shared__ stage staged;
        const int i = threadIdx.y, j = threadIdx.x;
        tile[j][i] = x(i, j);
        staged.tile(2, 4) = 1;
        __syncthreads();
        if (j % 4 == 0) fl::store(fl::load<int4>(tile, i, j), x, i, j);
        DEVICE_CHECK(fl::cast<int4>(tile)[3].x == 1 && staged.tile[2][4] == 1);
      },
      {1, {8, 8}});
  const std::vector<int> result = data.to_host();
  for (int n = 0; n < 64; ++n) CHECK(result[n] == n % 8 * 8 + n / 8);
}

TEST_CASE("an overrun names the space, and the array if it is viewed" * if_checked()) {
  fl::fault f = caught([] __device__ {
    fl::array<float, 4> a{};
    a[opaque(4)] = 0;  // faults
  });
  CHECK(expect(f, kind::out_of_bounds, "", {4}, {4}).space == fl::memory_space::local);
  CHECK(f.element_type == "float");

  f = caught([] __device__ {
    __shared__ fl::array<float, 4, 8> tile;
    tile[1][opaque(8)] = 0;  // faults
  });
  CHECK(expect(f, kind::out_of_bounds, "", {1, 8}, {4, 8}).space == fl::memory_space::shared);

  f = caught([] __device__ {
    __shared__ fl::array<float, 4, 8> tile;
    tile(opaque(-1), 0) = 0;  // faults
  });
  expect(f, kind::out_of_bounds, "", {-1, 0}, {4, 8});

  f = caught([] __device__ {
    __shared__ fl::array<float, 8> a;
    *(a + opaque(8)) = 0;  // faults
  });
  expect(f, kind::out_of_bounds, "", {8}, {8});

  f = caught([] __device__ {
    __shared__ float storage[3][5];
    fl::view(storage, "halo")[2][opaque(5)] = 0;  // faults
  });
  CHECK(expect(f, kind::out_of_bounds, "halo", {2, 5}, {3, 5}).space == fl::memory_space::shared);

  f = caught([] __device__ {
    alignas(16) __shared__ fl::array<float, 4, 9> padded;
    fl::load<float4>(padded, opaque(1), 0);  // faults
  });
  expect(f, kind::misaligned, "", {1, 0}, {4, 9});
}

TEST_CASE("dynamic shared memory has the alignment that is asked for") {
  run([] __device__ { DEVICE_CHECK(fl::dynamic_shared<stage>(0, 1) != nullptr); }, {1, 1, 32});
  run(
      [] __device__ {
        const auto tile = fl::dynamic_shared<char, 256>(0, 32);
        DEVICE_CHECK(reinterpret_cast<std::uintptr_t>(fl::unchecked(tile)) % 256 == 0);
        DEVICE_CHECK(fl::dynamic_shared<char>(8, 1) == tile + 8);
      },
      {1, 1, 32});
}

TEST_CASE("dynamic shared memory is checked against the launch") {
  const auto sections = [] __device__ {
    const auto keys = fl::dynamic_shared<int>(0, 4, "keys");
    const auto values = fl::dynamic_shared<double>(16, 2, "values");  // faults
    keys[3] = 3, values[1] = 0.5;
    DEVICE_CHECK(keys[3] == 3 && fl::tensor<double, 2>(values, {2, 1})(1, 0) == 0.5);
    DEVICE_CHECK(fl::dynamic_shared<int>(64, 0) == keys + 16);
  };
  run(sections, {1, 1, 32});
  if (!checked) return;

  fl::fault f = expect(caught(sections, {1, 1, 31}), kind::bad_binding, "values", {}, {2});
  CHECK(contains(f.message, "needs 32 bytes of dynamic shared memory, and this launch has 31"));
  CHECK(f.space == fl::memory_space::shared);

  const launch_shape roomy{1, 1, 64};
  f = caught([] __device__ { fl::dynamic_shared<int>(0, 4, "s")[4] = 0; }, roomy);  // faults
  CHECK(expect(f, kind::out_of_bounds, "s", {4}, {4}).space == fl::memory_space::shared);
  f = caught([] __device__ { fl::dynamic_shared<int>(2, 4, "s"); }, roomy);  // faults
  CHECK(expect(f, kind::bad_binding, "s", {}, {4}).alignment == 4);
  f = caught([] __device__ { fl::dynamic_shared<int>(-4, 1, "s"); }, roomy);  // faults
  expect(f, kind::bad_binding, "s", {}, {1});
  f = caught([] __device__ { fl::dynamic_shared<int>(0, -1, "s"); }, roomy);  // faults
  expect(f, kind::bad_binding, "s", {}, {-1});
}

TEST_CASE("fl::rest is all the shared memory that the launch gave") {
  const auto tail = [] __device__ {
    const auto s = fl::dynamic_shared<volatile int>(8, fl::rest, "s");
    s[5] = 7;  // faults
    DEVICE_CHECK(fl::dynamic_shared<int>(0, fl::rest)[7] == 7);
  };
  run(tail, {1, 1, 32});

  // Nothing is accessed, so the launch need give nothing.
  run([] __device__ {
    const auto first = fl::dynamic_shared<stage, 128>(0, fl::rest, "first");
    DEVICE_CHECK(fl::dynamic_shared<stage>(64, fl::rest) == first + 2);
  });

  const auto partial_element = [] __device__ {
    const auto floats = fl::cast<float>(fl::dynamic_shared<float4>(0, fl::rest, "s"));
    floats[4] = 1;  // faults
  };
  run(partial_element, {1, 1, 20});
  if (!checked) return;

  const fl::fault f = expect(caught(tail, {1, 1, 31}), kind::out_of_bounds, "s", {5}, {5});
  CHECK(f.space == fl::memory_space::shared);
  expect(caught(tail, {1, 1, 0}), kind::out_of_bounds, "s", {5}, {0});
  expect(caught(partial_element, {1, 1, 19}), kind::out_of_bounds, "s", {1}, {1});
  expect(
      caught([] __device__ { fl::dynamic_shared<int>(-4, fl::rest, "s"); }, {1, 1, 8}),  // faults
      kind::bad_binding, "s", {}, {3});
}

TEST_CASE("FAULTLINE_DYNAMIC_SHARED declares all of it, under its variable's name") {
  const auto last = [] __device__ {
    FAULTLINE_DYNAMIC_SHARED(short, declared);
    declared[5] = 7;  // faults
    DEVICE_CHECK(*(declared + 5) == 7);
  };
  run(last, {1, 1, 12});
  if (checked) expect(caught(last, {1, 1, 11}), kind::out_of_bounds, "declared", {5}, {5});
}

TEST_CASE("sections of different types may overlap, with no barrier between their accesses") {
  run(
      [] __device__ {
        const auto words = fl::dynamic_shared<unsigned>(0, fl::rest);
        words[threadIdx.x] = 0x0100;
        fl::dynamic_shared<unsigned char>(0, fl::rest)[0] = 2;
        DEVICE_CHECK(words[threadIdx.x] == 0x0102);
      },
      {1, 1, 4});
}

TEST_CASE("a member array is checked through its view") {
  const device_buffer<quantised> data(
      std::vector<quantised>{{1, {0, 1, 2, 3, 4, 5, 6, 7}}, {2, {8, 9, 10, 11, 12, 13, 14, 15}}});
  const auto w = bound(data, "w");
  const fl::ptr<const quantised> constant = w;
  const fl::ptr<volatile quantised> changing = w;
  run([=] __device__ {
    DEVICE_CHECK(fl::view(constant[1].qs, "qs")[7] == 15 && *(fl::view(w->qs, "qs") + 7) == 7);
    DEVICE_CHECK(fl::cast<unsigned>(fl::view(constant[1].qs, "qs"))[1] == 0x0f0e0d0c);
    DEVICE_CHECK(fl::cast<unsigned>(fl::view(changing->qs, "qs") + 4)[0] == 0x07060504);
    DEVICE_CHECK(fl::cast<unsigned>(fl::view(changing->qs, "qs"))[0] == 0x03020100);
    fl::view(changing[1].qs, "qs")[0] = 20;
    DEVICE_CHECK(fl::view(changing[1].qs, "qs").data()[0] == 20);
    DEVICE_CHECK((fl::view(constant->qs, "qs") + 100)[-93] == 7);
  });
  if (!checked) return;

  // Each of these stays inside `w`.
  fl::fault f = caught([=] __device__ { fl::view(w[0].qs, "qs")[opaque(8)] = 0; });  // faults
  CHECK(expect(f, kind::out_of_bounds, "qs", {8}, {8}).space == fl::memory_space::global);
  f = caught([=] __device__ { *(fl::view(changing->qs, "qs") + opaque(-1)) = 0; });  // faults
  expect(f, kind::out_of_bounds, "qs", {-1}, {8});
  f = caught([=] __device__ { fl::cast<int>(fl::view(constant->qs, "qs"))[opaque(2)]; });  // faults
  CHECK(expect(f, kind::out_of_bounds, "qs", {8}, {8}).width == 4);
  f = caught([=] __device__ { fl::view(w[0].qs, "qs").data()[opaque(8)] = 0; });  // faults
  expect(f, kind::out_of_bounds, "qs", {8}, {8});

  f = caught([=] __device__ { fl::view(w[opaque(2)].qs, "qs")[0] = 0; });  // faults
  expect(f, kind::out_of_bounds, "w", {2}, {2});
}

static __device__ fl::ptr<float> logits() {
  return fl::dynamic_shared<float>(8, fl::rest, "logits");
}

TEST_CASE("an overrun of all the dynamic shared memory points at the launch's bytes" *
          if_checked()) {
  const launch_shape too_few{1, 32, 104};
  fl::fault f = caught([] __device__ { logits()[threadIdx.x % 25] = 0; }, too_few);
  CHECK(
      f.hint ==
      "The extent comes from the launch's shared_bytes, which leave it 96 bytes where this access "
      "needs 100. The launch may ask for too few.");
  f = caught([] __device__ { fl::tensor<float, 2>(logits(), {5, 5})(0, 0) = 0; }, too_few);
  CHECK(contains(f.hint, "shared_bytes"));

  // The user gave these extents.
  f = caught([] __device__ { fl::limit(logits(), 4)[opaque(4)] = 0; }, too_few);
  CHECK((f.name == "logits" && !contains(f.hint, "shared_bytes")));
  f = caught([] __device__ { fl::span<float>(logits(), 4).data()[opaque(4)] = 0; }, too_few);
  CHECK((f.name == "logits" && !contains(f.hint, "shared_bytes")));
}
