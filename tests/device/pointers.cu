// fl::ptr does what T* does, and reports each form of access at the user's line.
#include <cuda/std/iterator>

#include "support/device.hpp"

namespace {

struct pair {
  int first, second;
};

struct parameters {
  fl::ptr<const int> in;
  fl::ptr<int> out;
  fl::ptr<const int> optional;
  fl::ptr<void> scratch;
};

__global__ void add_optional(parameters p) {
  p.out[threadIdx.x] = p.in[threadIdx.x] + (p.optional ? p.optional[threadIdx.x] : 0);
}

template <class T>
__global__ void copy(fl::restrict_ptr<const T> from, fl::restrict_ptr<T> to) {
  to[threadIdx.x] = from[threadIdx.x];
}

template <class T, std::enable_if_t<std::is_integral_v<T>, int> = 0>
__device__ T constrained(T n) {
  return n;
}

__device__ fl::ptr<int> global_pointer = nullptr;

enum step : unsigned char { two = 2 };

static_assert(std::is_trivially_copyable_v<fl::ptr<int>>);
static_assert(std::is_trivially_default_constructible_v<fl::ptr<int>>);
static_assert(checked != std::is_same_v<fl::ptr<int>, int*>);
static_assert(checked != std::is_same_v<fl::restrict_ptr<int>, int* __restrict__>);
static_assert(checked != std::is_convertible_v<fl::ptr<int>, int*>);
static_assert(!std::is_convertible_v<fl::ptr<const int>, fl::ptr<int>>);
static_assert(!std::is_convertible_v<fl::ptr<int>, fl::ptr<float>>);
static_assert(!std::is_convertible_v<fl::ptr<void>, fl::ptr<int>>);
static_assert(std::is_same_v<decltype(*fl::ptr<int>{}), int&>);
static_assert(std::is_same_v<decltype(fl::ptr<const int>{}[0]), const int&>);
static_assert(std::is_same_v<decltype(fl::cast<int4>(fl::ptr<const int>{})), fl::ptr<const int4>>);
static_assert(std::is_same_v<cuda::std::iterator_traits<fl::ptr<const int>>::value_type, int>);

}  // namespace

TEST_CASE("arithmetic, comparison and differences") {
  const device_buffer<int> data(ramp<int>(10));
  const auto p = bound(data, "p");
  const int* raw = data.data();
  run([=] __device__ {
    fl::ptr<int> q = p + 7;
    DEVICE_CHECK(*q == 7 && q[-2] == 5 && *(2 + p) == 2 && *(q - 3U) == 4 && p[two] == 2);
    DEVICE_CHECK(p[true] == 1 && p[size_t{9}] == 9 &&
                 p[cuda::std::integral_constant<int, 3>{}] == 3);
    DEVICE_CHECK(*q++ == 7 && *q == 8 && *--q == 7 && *q-- == 7 && *++q == 7);
    DEVICE_CHECK(*(q += 2LL) == 9 && *(q -= short{5}) == 4);

    const fl::ptr<const int> c = q;
    DEVICE_CHECK(q - p == 4 && p - q == -4 && c - p == 4 && q - c == 0 && q - raw == 4 &&
                 raw - q == -4);
    DEVICE_CHECK(p < q && q > p && p <= p && q >= p && p != q && c == q && p == raw && raw < c);
    DEVICE_CHECK(fl::unchecked(q) == raw + 4 && &q[1] == raw + 5);

    int sum = 0;
    for (fl::ptr<const int> at = p, end = p + 10; at != end; ++at) sum += *at;
    DEVICE_CHECK(sum == 45);
  });
}

TEST_CASE("null, void, volatile and shared pointers") {
  const device_buffer<int> data(ramp<int>(8));
  const auto p = bound(data, "p");
  const auto bytes = fl::bind(static_cast<void*>(data.data()), 32, "bytes");
  run([=] __device__ {
    fl::ptr<int> none = nullptr;
    DEVICE_CHECK(!none && none == nullptr && nullptr == none && p != nullptr && p &&
                 !fl::ptr<int>{});
    DEVICE_CHECK(!global_pointer);
    FAULTLINE_ASSERT(p != nullptr, p);
    none = opaque(true) ? p : nullptr;
    DEVICE_CHECK(none == p);

    const fl::ptr<const void> untyped = p + 3;
    DEVICE_CHECK(untyped == p + 3 && fl::cast<int>(untyped)[-3] == 0 &&
                 fl::cast<int>(bytes)[7] == 7);
    const fl::ptr<volatile int> flag = p + 1;
    *flag = 20;
    DEVICE_CHECK(flag[0] == 20 && fl::cast<pair>(p)->second == 20);

    __shared__ fl::ptr<int> published;
    published = p + 5;
    DEVICE_CHECK(*published == 5);
  });
}

TEST_CASE("parameter structs, and templates that deduce the element type") {
  const device_buffer<int> in(ramp<int>(4));
  const device_buffer<int> out(4);
  parameters p{};
  p.in = bound(in, "in");
  p.out = bound(out, "out");
  p.scratch = p.out;
  add_optional<<<1, 4>>>(p);
  CHECK(out.to_host() == std::vector{0, 1, 2, 3});
  p.optional = p.in;
  add_optional<<<1, 4>>>(p);
  CHECK(out.to_host() == std::vector{0, 2, 4, 6});
  copy<<<1, 4>>>(fl::bind(in.data(), 4, "in"), fl::bind(out.data(), 4, "out"));
  CHECK(out.to_host() == std::vector{0, 1, 2, 3});
}

TEST_CASE("casts, limits and raw ranges that are in bounds") {
  const device_buffer<int> data(ramp<int>(13));
  const auto p = bound(data, "p");
  run([=] __device__ {
    DEVICE_CHECK(fl::cast<int4>(p)[2].w == 11 && fl::cast<int4>(p + 8)[-2].x == 0);
    DEVICE_CHECK(fl::cast<int>(fl::cast<int4>(p + 1))[11] == 12);  // No bound is lost on the way.
    DEVICE_CHECK(fl::cast<int3>(p + 1)[3].z == 12 && fl::cast<unsigned char>(p)[48] == 12);
    DEVICE_CHECK(fl::limit(p + 3, 10)[9] == 12 && fl::limit(p + 13, 0) == p + 13);
    DEVICE_CHECK(fl::bind(p + 2, 3, "part")[2] == 4);
    DEVICE_CHECK(fl::checked_raw<16>(p + 4, 9) == fl::unchecked(p) + 4);
    DEVICE_CHECK(fl::checked_raw_if<16>(false, p + 99, 4) == fl::unchecked(p + 99));
    DEVICE_CHECK(fl::load<int2>(p, 10).y == 11 && fl::load(p, 12) == 12);
    fl::store(int2{-1, -2}, p + 1, 1);
    DEVICE_CHECK(p[2] == -1 && p[3] == -2);
  });
}

TEST_CASE("every form of access names its line" * if_checked()) {
  const device_buffer<int> data(10);
  const auto p = fl::bind(data.data(), 10, "p");
  const int bound_line = __LINE__ - 1;
  const fl::ptr<const int> c = p;
  const fl::ptr<volatile int> v = p;
  const auto at = [](std::int64_t index, const fl::fault& f) {
    return expect(f, kind::out_of_bounds, "p", {index}, {10}).access;
  };
  using access = fl::access_kind;
  // clang-format off
  CHECK(at(10, caught([=] __device__ { p[10] = 0; })) == access::unknown);             // faults
  CHECK(at(-1, caught([=] __device__ { opaque(c[-1]); })) == access::read);            // faults
  CHECK(at(11, caught([=] __device__ { *(p + 11) = 0; })) == access::unknown);         // faults
  CHECK(at(-2, caught([=] __device__ { opaque(*(c + 3 - 5)); })) == access::read);     // faults
  CHECK(at(12, caught([=] __device__ { (v + 6)[6] = 0; })) == access::unknown);        // faults
  CHECK(at(13, caught([=] __device__ { *(v + 13) = 0; })) == access::unknown);         // faults
  CHECK(at(14, caught([=] __device__ { atomicAdd(&p[14], 1); })) == access::unknown);  // faults
  CHECK(at(15, caught([=] __device__ { fl::load(p, 15); })) == access::read);          // faults
  CHECK(at(16, caught([=] __device__ { fl::store(1, p, 16); })) == access::write);     // faults
  CHECK(at(7, caught([=] __device__ { fl::checked_raw(c + 7, 4); })) == access::read);  // faults
  at(8, caught([=] __device__ { fl::checked_raw_if(true, p + 8, 3); }));  // faults
  at(0, caught([=] __device__ { fl::checked_raw(p, -1); }));              // faults
  at(4, caught([=] __device__ { fl::limit(p + 4, 7); }));                 // faults
  at(-1, caught([=] __device__ { fl::limit(p - 1, 2); }));                // faults
  at(17, caught([=] __device__ { p[constrained(17)] = 0; }));             // faults
  at(18, caught([=] __device__ { atomicAdd(p + 18, constrained(1)); }));  // faults
  // clang-format on

  const fl::fault f = caught([=] __device__ { fl::cast<pair>(p + 10)->first = 0; });
  CHECK(f.index == numbers{10});
  CHECK(f.line == 0);  // operator-> cannot know it.
  CHECK(f.bound_at == __FILE__ ":" + std::to_string(bound_line));
  CHECK(f.element_type == "int");
  CHECK(f.space == fl::memory_space::global);
}

TEST_CASE("an index is compared whole" * if_checked()) {
  const device_buffer<int> data(10);
  const auto p = bound(data, "p");
  // Each of these would wrap to element 1: in 32 bits, or in a 64-bit byte offset.
  for (const std::int64_t i : {(1LL << 32) + 1, (1LL << 62) + 1, -(1LL << 62) + 1}) {
    expect(caught([=] __device__ { p[i] = 0; }), kind::out_of_bounds, "p", {i}, {10});  // faults
    const fl::fault f = caught([=] __device__ { fl::cast<char>(p + i)[0] = 0; });
    CHECK(f.kind == kind::out_of_bounds);
  }
  const fl::fault f = caught([=] __device__ { p[opaque(0U) - 1] = 0; });  // faults
  expect(f, kind::out_of_bounds, "p", {4294967295}, {10});
}

TEST_CASE("a cast checks the whole width, and the alignment" * if_checked()) {
  const device_buffer<float> data(11);
  const auto p = bound(data, "p");

  fl::fault f = caught([=] __device__ { fl::cast<float4>(p)[2] = {}; });  // faults
  CHECK(expect(f, kind::out_of_bounds, "p", {8}, {11}).width == 16);
  CHECK(f.message == "The access covers 4 elements from index 8, which is 1 too many.");

  f = caught([=] __device__ { fl::cast<float4>(p + 1)[1] = {}; });  // faults
  CHECK(expect(f, kind::misaligned, "p", {5}, {11}).alignment == 16);
  CHECK(contains(f.message, "4 modulo 16"));

  f = caught([=] __device__ { fl::cast<char>(p)[44] = 0; });  // faults
  CHECK(expect(f, kind::out_of_bounds, "p", {11}, {11}).width == 1);

  f = caught([=] __device__ { *fl::cast<float>(fl::cast<char>(p) + 2) = 0; });  // faults
  expect(f, kind::misaligned, "p", {0}, {11});

  f = caught([=] __device__ { fl::checked_raw<32>(p + 4, 4); });  // faults
  CHECK(expect(f, kind::misaligned, "p", {4}, {11}).alignment == 32);
}

TEST_CASE("a void pointer counts in bytes" * if_checked()) {
  const device_buffer<float> data(4);
  const auto p = fl::bind(static_cast<void*>(data.data()), 16, "p");
  const fl::fault f = caught([=] __device__ { fl::cast<float>(p)[4] = 0; });  // faults
  CHECK(expect(f, kind::out_of_bounds, "p", {16}, {16}).element_type == "void");
  CHECK(f.message ==
        "The access covers 4 bytes from index 16, which is outside the extent. "
        "As float, that is index 4, extent 4.");
}

TEST_CASE("a void pointer's report also counts in the type that was accessed" * if_checked()) {
  const device_buffer<float> data(11);
  void* const raw = data.data();
  const auto p = fl::bind(raw, 44, "p");
  const auto floats = fl::cast<float>(p);
  const auto added = [](const fl::fault& f) {
    const auto start = f.message.find("As ");
    return start == std::string::npos ? "" : f.message.substr(start);
  };
  CHECK(added(caught([=] __device__ { floats[-2] = 0; })) ==
        "As float, that is index -2, extent 11.");
  CHECK(added(caught([=] __device__ { fl::cast<float4>(floats)[2] = {}; })) ==
        "As float4, that is index 2, extent 2.");
  CHECK(added(caught([=] __device__ { fl::load<float2>(floats, 10); })) ==
        "As float, that is 2 elements from index 10, extent 11.");
  CHECK(added(caught([=] __device__ { fl::cast<int>(fl::bind(raw, 8, "q"))[3] = 0; })) ==
        "As int, that is index 3, extent 2.");
  CHECK(added(thrown_by([&] { floats[11] = 0; })) == "As float, that is index 11, extent 11.");

  // Bytes need no second count, and a typed pointer has its own elements.
  CHECK(added(caught([=] __device__ { fl::checked_raw(fl::cast<char>(p), 45); })).empty());
  const auto typed = bound(data, "typed");
  CHECK(added(caught([=] __device__ { fl::cast<float4>(typed)[2] = {}; })).empty());
}

TEST_CASE("a limit keeps an access inside its row" * if_checked()) {
  const device_buffer<float> data(12);
  const auto p = bound(data, "p");
  for (const int i : {-1, 4}) {
    const fl::fault f = caught([=] __device__ { fl::limit(p + 4, 4)[i] = 0; });  // faults
    expect(f, kind::out_of_bounds, "p", {i}, {4});
  }
  const auto f = caught([=] __device__ { fl::limit(fl::cast<float2>(p), 3)[3] = {}; });  // faults
  CHECK(expect(f, kind::out_of_bounds, "p", {3}, {3}).element_type == "float2");
}

TEST_CASE("a null pointer is absent" * if_checked()) {
  const auto bias = fl::bind(static_cast<float*>(nullptr), 8, "bias");
  const fl::ptr<float> none = nullptr;
  expect(caught([=] __device__ { bias[3] = 0; }), kind::absent, "bias", {3}, {8});  // faults
  expect(caught([=] __device__ { *(none + 2) = 0; }), kind::absent, "", {2}, {0});  // faults
  const auto f = caught([=] __device__ { fl::limit(bias + 2, 4)[1] = 0; });         // faults
  CHECK(f.kind == kind::absent);
}

TEST_CASE("a pointer bound in a kernel carries its own name" * if_checked()) {
  const device_buffer<float> data(8);
  float* raw = data.data();
  const fl::fault f = caught([=] __device__ {
    const auto row = fl::bind(raw, 4, "row");
    row[4] = 0;  // faults
  });
  expect(f, kind::out_of_bounds, "row", {4}, {4});
  CHECK(f.bound_at == __FILE__ ":" + std::to_string(f.line - 1));
}
