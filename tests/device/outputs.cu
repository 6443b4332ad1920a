// fl::writes_all: what it finds, and what it must leave alone.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include <algorithm>
#include <cstring>
#include <cuda/std/optional>
#include <random>

#include "support/launches.cuh"
#include "support/streams.cuh"

namespace {

struct five_bytes {
  char bytes[5];
};

struct two_floats {
  float sum;
  float count;
};

// A kernel that writes its member leaves three bytes of each element as they were.
struct alignas(4) padded {
  unsigned char value;
};

struct no_members {};

enum class colour : unsigned char { red };

// Writes zeros to each element whose number is below `from`, or is `until` or more.
template <class T>
__global__ void write_all_but(fl::ptr<T> out, int count, int from, int until) {
  for (int i = threadIdx.x; i < count; i += blockDim.x) {
    if (i < from || i >= until) memset(fl::cast<void>(out + i), 0, sizeof(T));
  }
}

__global__ void write_members(fl::span<padded> out) {
  for (int i = threadIdx.x; i < out.size(); i += blockDim.x) out[i].value = i % 256;
}

__global__ void write_no_values(fl::span<cuda::std::optional<double>> out, fl::ptr<no_members>) {
  for (int i = threadIdx.x; i < out.size(); i += blockDim.x) out[i] = cuda::std::nullopt;
}

__global__ void write_three_lanes(fl::ptr<float4> out) { out[0].x = out[0].y = out[0].z = 1; }

// Writes 1 + the row-major number of each element, except one.
__global__ void number_elements(fl::strided<float, 3> out, int skipped) {
  const auto columns = static_cast<int>(out.extent(2));
  const auto rows = static_cast<int>(out.extent(1));
  for (int n = threadIdx.x; n < out.size(); n += blockDim.x) {
    if (n != skipped) out(n / columns / rows, n / columns % rows, n % columns) = n + 1.F;
  }
}

template <class In, class Out>
__global__ void add_one(In in, Out out, int count) {
  if (static_cast<int>(threadIdx.x) < count) out[threadIdx.x] = in[threadIdx.x] + 1;
}

struct holder {
  fl::ptr<float> data;
  __device__ float& operator[](int i) const { return data[i]; }
};

struct __attribute__((packed)) packed_holder {
  char tag;
  const float* data;
  __device__ float operator[](int i) const { return data[i]; }
};

__global__ void add_one_from_end(const float* end, fl::ptr<float> out) { out[0] = end[-1] + 1; }

__global__ void write_if(fl::ptr<const int> wanted, fl::ptr<double> a, fl::ptr<float> b) {
  if (wanted[0] != 0) a[threadIdx.x] = 1;
  if (wanted[1] != 0) b[threadIdx.x] = 1;
}

template <class T>
__global__ void copy_each(fl::ptr<const T> from, fl::ptr<T> to) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  to[i] = from[i];
}

__global__ void change_all_but_first(fl::ptr<float> out) {
  if (threadIdx.x != 0) fl::cast<unsigned>(out)[threadIdx.x] ^= 2;
}

__global__ void ignore(fl::ptr<unsigned>) {}

template <class T>
auto leaving(const device_buffer<T>& buffer, int from, int until) {
  const auto out = bound(buffer, "out");
  const auto count = static_cast<int>(buffer.size());
  return [=] { fl::launch(write_all_but<T>, 1, 32)(fl::writes_all(out), count, from, until); };
}

// The bits with which an output of 512 elements is filled.
template <class T, class Bits>
std::vector<Bits> fill_of() {
  const device_buffer<T> buffer(512);
  unwritten(leaving(buffer, 0, 512));
  std::vector<Bits> bits(buffer.size());
  fl::check(cudaMemcpy(bits.data(), buffer.data(), 512 * sizeof(T), cudaMemcpyDeviceToHost));
  return bits;
}

// By IEEE 754: a full exponent, and a fraction that is not 0 and has no top bit.
template <class Bits>
bool are_signalling_nans(const std::vector<Bits>& all, int fraction_bits) {
  return std::all_of(all.begin(), all.end(), [&](std::uint64_t bits) {
    const std::uint64_t exponent_mask = (1ULL << (8 * sizeof(Bits) - 1 - fraction_bits)) - 1;
    const std::uint64_t fraction = bits % (1ULL << fraction_bits);
    return (bits >> fraction_bits & exponent_mask) == exponent_mask && fraction != 0 &&
           fraction >> (fraction_bits - 1) == 0;
  });
}

}  // namespace

TEST_CASE("in a release build it is its argument" * doctest::skip(checked)) {
  const device_buffer<int> data(std::vector{7, 7, 7});
  passes(leaving(data, 1, 2));
  CHECK(data.to_host() == std::vector{0, 7, 0});
#if !FAULTLINE_ANY_CHECK
  int* pointer = data.data();
  CHECK(&fl::writes_all(pointer) == &pointer);
#endif
}

TEST_CASE_TEMPLATE("one element that is left is found, and none that was written", T, float, double,
                   float3, bool, long, int2, five_bytes, two_floats) {
  const device_buffer<T> data(700);
  passes(leaving(data, 0, 0));
  if (!checked) return;
  // Five bytes have 40 bits, and one match in 700 is just rare enough.
  const fl::fault f = unwritten(leaving(data, 613, 614));
  expect(f, kind::unwritten, "out", {613}, {700}, "fl::launch(");
  CHECK(f.message == "1 of 700 elements of \"out\" was not written, the first at 613");
  CHECK((f.count == 1 && f.value == whole(1) && f.hint.empty()));
  CHECK(contains(f.kernel, "write_all_but<"));
}

TEST_CASE("floats are filled with signalling NaNs" * if_checked()) {
  CHECK(are_signalling_nans(fill_of<float, std::uint32_t>(), 23));
  CHECK(are_signalling_nans(fill_of<double, std::uint64_t>(), 52));
  CHECK(are_signalling_nans(fill_of<__half, std::uint16_t>(), 10));
  CHECK(are_signalling_nans(fill_of<__nv_bfloat16, std::uint16_t>(), 7));
}

TEST_CASE_TEMPLATE("16-bit floats are reported from the count of 16-bit integers", T, __half,
                   __nv_bfloat16, __half2, short) {
  const device_buffer<T> data(100);
  passes(leaving(data, 0, 0));
  if (!checked) return;
  passes(leaving(data, 10, 12));
  CHECK(unwritten(leaving(data, 10, 14)).count == 4);
}

TEST_CASE("a copy of arbitrary bits is not accused" * if_checked()) {
  std::vector<std::uint16_t> every(65536);
  std::iota(every.begin(), every.end(), std::uint16_t{0});
  const device_buffer<std::uint16_t> bits(every), copy(every.size());
  const auto from = fl::cast<__nv_bfloat16>(bound(bits, "bits"));
  const auto to = fl::cast<__nv_bfloat16>(bound(copy, "copy"));
  for (int launch = 0; launch < 4; ++launch) {
    passes([&] { fl::launch(copy_each<__nv_bfloat16>, 256, 256)(from, fl::writes_all(to)); });
  }
  CHECK(copy.to_host() == every);

  // One float is the very fill that it replaces, among others that are like it.
  const device_buffer<float> floats(64);
  passes([&] { fl::launch(change_all_but_first, 1, 64)(fl::writes_all(bound(floats, "out"))); });
}

TEST_CASE("one lane of a vector of floats counts" * if_checked()) {
  const device_buffer<float4> data(1);
  const auto out = bound(data, "out");
  CHECK(unwritten([&] { fl::launch(write_three_lanes, 1, 1)(fl::writes_all(out)); }).count == 1);
}

TEST_CASE("ints are reported from the smallest count that chance cannot give" * if_checked()) {
  const device_buffer<int> four(4);
  CHECK(unwritten(leaving(four, 3, 4)).count == 1);
  const device_buffer<int> five(5);
  passes(leaving(five, 3, 4));
  const fl::fault f = unwritten(leaving(five, 3, 5));
  CHECK(f.message == "2 of 5 elements of \"out\" were not written, the first at 3");
}

TEST_CASE_TEMPLATE("bytes that equal the fill by chance are no fault", T, unsigned char, colour,
                   __nv_fp8_e4m3) {
  const device_buffer<T> data(4096);  // About 16 match at each launch.
  for (int launch = 0; launch < 5; ++launch) passes(leaving(data, 0, 0));
  if (!checked) return;
  const fl::fault f = unwritten(leaving(data, 100, 200));
  CHECK((f.count >= 100 && f.count < 100 + 46 && f.index.at(0) <= 100));
  CHECK(contains(f.hint, "Up to 45 of these"));
  CHECK(unwritten(leaving(data, 0, 4096)).hint.empty());
}

TEST_CASE("padding that stays as it was does not count against an element") {
  const device_buffer<padded> data(4096);
  const fl::span<padded> out(data.data(), 4096, "out");
  passes([&] { fl::launch(write_members, 1, 32)(fl::writes_all(out)); });
}

TEST_CASE("nor does the unused part of a union, or a struct with nothing in it") {
  const device_buffer<cuda::std::optional<double>> data(4096);
  const device_buffer<no_members> empties(100);
  const fl::span<cuda::std::optional<double>> out(data.data(), 4096, "out");
  passes([&] {
    fl::launch(write_no_values, 1, 32)(fl::writes_all(out), fl::writes_all(bound(empties, "e")));
  });
}

TEST_CASE("an unwritten part leads back to the whole" * if_checked()) {
  const device_buffer<float> data(6 * 3 * 4);
  const fl::tensor<float, 3> out(data.data(), {6, 3, 4}, "out");
  const auto part = out.slice(2, 5).subview(1, 1, 2);  // made
  fl::fault f = unwritten([&] { fl::launch(number_elements, 1, 32)(fl::writes_all(part), 11); });
  CHECK(f.index == numbers{1, 0, 3});
  CHECK(f.whole_index == numbers{3, 1, 3});
  CHECK(f.whole_extents == numbers{6, 3, 4});
  CHECK(contains(source_at(f.formed_at), "// made"));

  f = unwritten([&] { fl::launch(number_elements, 1, 32)(fl::writes_all(out.slice(4, 6)), 13); });
  CHECK(f.whole_index == numbers{5, 0, 1});
  CHECK(f.formed_at.empty());
  f = unwritten([&] { fl::launch(number_elements, 1, 32)(fl::writes_all(out), 13); });
  CHECK((f.whole_extents.empty() && f.formed_at.empty()));
}

TEST_CASE("a pointer's output starts where it points, and its record counts from its bounds") {
  const device_buffer<float> data(std::vector<float>(8, 5));
  const auto tail = bound(data, "out") + 5;
  const auto writing = [&](int count) {
    return [=] { fl::launch(write_all_but<float>, 1, 1)(fl::writes_all(tail), count, 0, 0); };
  };
  passes(writing(3));
  CHECK(data.to_host() == std::vector<float>{5, 5, 5, 5, 5, 0, 0, 0});
  if (!checked) return;
  const fl::fault f =
      expect(unwritten(writing(2)), kind::unwritten, "out", {7}, {8}, "fl::launch(");
  CHECK(contains(f.message, "1 of 3 elements"));
}

TEST_CASE("any strides: the first element that is left has its index, and no gap is touched") {
  std::mt19937 random(14);  // NOLINT(bugprone-random-generator-seed)
  for (int trial = 0; trial < 30; ++trial) {
    int extents[3];
    int strides[3];
    int order[] = {0, 1, 2};
    std::shuffle(order, order + 3, random);
    int span = 1;
    int first = 2;
    for (const int d : order) {
      extents[d] = 1 + static_cast<int>(random() % 4);
      strides[d] = span + static_cast<int>(random() % 3);
      span += (extents[d] - 1) * strides[d];
      if (random() % 3 == 0) first += (extents[d] - 1) * strides[d], strides[d] = -strides[d];
    }
    const int size = extents[0] * extents[1] * extents[2];
    const auto index_of = [&](int n) {
      return numbers{n / extents[2] / extents[1], n / extents[2] % extents[1], n % extents[2]};
    };
    std::vector<float> wanted(span + 4, -1);
    const device_buffer<float> data(wanted);
    for (int n = 0; n < size; ++n) {
      const numbers at = index_of(n);
      wanted[first + at[0] * strides[0] + at[1] * strides[1] + at[2] * strides[2]] =
          static_cast<float>(n + 1);
    }

    const fl::strided<float, 3> out(data.data() + first, {extents[0], extents[1], extents[2]},
                                    {strides[0], strides[1], strides[2]}, "out");
    const auto skipping = [&](int n) {
      return [=] { fl::launch(number_elements, 1, 8)(fl::writes_all(out), n); };
    };
    const auto skipped = static_cast<int>(random() % size);
    if (checked) {
      expect(unwritten(skipping(skipped)), kind::unwritten, "out", index_of(skipped),
             {extents[0], extents[1], extents[2]}, "fl::launch(");
    }
    passes(skipping(-1));
    CHECK(data.to_host() == wanted);
  }
}

TEST_CASE("an output that spans many blocks, converted from a tensor and from a row" *
          if_checked()) {
  const device_buffer<float> data(2 * 3 * 50000);
  const fl::tensor<float, 4> all(data.data(), {1, 2, 3, 50000}, "out");
  const fl::fault f =
      unwritten([&] { fl::launch(number_elements, 1, 256)(fl::writes_all(all[0]), 299998); });
  CHECK(f.message == "1 of 300000 elements of \"out\" was not written, the first at [1, 2, 49998]");
}

TEST_CASE("an output that another argument may read is not harmed") {
  const device_buffer<float> data(ramp<float>(5));
  const auto all = bound(data, "all");
  const auto head = fl::bind(data.data(), 4, "head");
  const auto last = fl::bind(data.data() + 4, 1, "last");
  using in = fl::ptr<const float>;
  using out = fl::ptr<float>;
  passes([&] {
    fl::launch(add_one<in, out>, 1, 4)(head, fl::writes_all(head), 4);
    fl::launch(add_one<out, out>, 1, 4)(fl::writes_all(head), fl::writes_all(head), 4);
    fl::launch(add_one<const float*, float*>, 1, 4)(data.data(), fl::writes_all(head), 4);
    fl::launch(add_one<holder, out>, 1, 4)({head}, fl::writes_all(head), 4);
    fl::launch(add_one<in, holder>, 1, 4)(head, {fl::writes_all(head)}, 4);
    fl::launch(add_one<in, out>, 1, 1)(all + 4, fl::writes_all(last), 1);
    add_one<in, out><<<1, 4>>>(head, fl::writes_all(head), 4);
    fl::launch(add_one<packed_holder, out>, 1, 4)({0, data.data()}, fl::writes_all(head), 4);
    fl::launch(add_one_from_end, 1, 1)(data.data() + 5, fl::writes_all(last));
  });
  CHECK(data.to_host() == std::vector<float>{7, 8, 9, 10, 6});
}

TEST_CASE("a mark holds only for the argument that it was put on") {
  const device_buffer<float> data(std::vector<float>{1, 2});
  const auto y = bound(data, "y");
  const auto first_of = [](fl::ptr<float> p) { return fl::limit(p, 1); };
  const auto kept = fl::launch(write_all_but<float>, 1, 1);
  passes([&] {
    const auto named = fl::writes_all(y);
    write_all_but<float><<<1, 1>>>(named, 0, 0, 0);
    kept(y, 0, 0, 0);
    fl::launch(write_all_but<float>, 1, 1)(first_of(fl::writes_all(y)), 1, 0, 0);
  });
  CHECK(data.to_host() == std::vector<float>{0, 2});
}

TEST_CASE("a mark passes through a wrapper, a condition and a kept launcher" * if_checked()) {
  const device_buffer<float> data(2);
  const auto y = bound(data, "y");
  // NOLINTNEXTLINE(performance-unnecessary-value-param): many wrappers are written so.
  const auto wrapper = [](auto... arguments) {
    fl::launch(write_all_but<float>, 1, 1)(arguments...);
  };
  CHECK(unwritten([&] { wrapper(fl::writes_all(y), 1, 0, 0); }).count == 1);
  const auto kept = fl::launch(write_all_but<float>, 1, 1);
  const auto marking = [&](bool wanted) {
    return [&, wanted] { kept(wanted ? fl::writes_all(y) : nullptr, 0, 0, 0); };
  };
  CHECK(unwritten(marking(true)).count == 2);
  passes(marking(false));
}

TEST_CASE("columns of one matrix do not overlap, so the output's are still checked") {
  const device_buffer<float> data(ramp<float>(8));
  using column = fl::strided<float, 1>;
  const column left(data.data(), {4}, {2}, "left");
  const column right(data.data() + 1, {4}, {2}, "right");
  const auto writing = [&](int n) {
    return [=] { fl::launch(add_one<column, column>, 1, 4)(right, fl::writes_all(left), n); };
  };
  if (checked) CHECK(unwritten(writing(3)).index == numbers{3});
  passes(writing(4));
  CHECK(data.to_host() == std::vector<float>{2, 1, 4, 3, 6, 5, 8, 7});
}

TEST_CASE("a kernel that was not ported can have its output checked" * if_checked()) {
  const device_buffer<float> in(ramp<float>(4));
  const device_buffer<float> out(4);
  const auto kernel = add_one<const float*, float*>;
  const auto with = [&](int bound_count) {
    const auto y = fl::bind(out.data(), bound_count, "y");
    return [=, x = in.data()] { fl::launch(kernel, 1, 4)(x, fl::writes_all(y), 2); };
  };
  CHECK(unwritten(with(4)).count == 2);
  CHECK(refused(with(5)).kind == kind::bad_binding);
}

TEST_CASE("a launch that works out another's argument does not take its mark") {
  const device_buffer<float> data(std::vector<float>{41});
  const device_buffer<float> copy(1);
  const auto y = bound(data, "y");
  using kernel = void (*)(fl::ptr<float>, fl::ptr<float>, int);
  const auto read_y = [&] {
    fl::launch(kernel{add_one}, 1, 1)(y, bound(copy, "copy"), 1);
    return bound(copy, "copy");
  };
  passes([&] { fl::launch(kernel{add_one}, 1, 1)(read_y(), fl::writes_all(y), 1); });
  CHECK(data.to_host() == std::vector<float>{43});
}

TEST_CASE("a replayed graph finds each output, at the replays that leave it" * if_checked()) {
  const device_buffer<int> wanted(2);
  const device_buffer<double> a(3);
  const device_buffer<float> b(3);
  const captured graph([&](cudaStream_t stream) {
    fl::launch(write_if, 1, 3, 0, stream)(bound(wanted, "wanted"), fl::writes_all(bound(a, "a")),
                                          fl::writes_all(bound(b, "b")));
  });
  const auto replay = [&](int writes_a, int writes_b) {
    const int flags[] = {writes_a, writes_b};
    fl::check(cudaMemcpy(wanted.data(), flags, sizeof flags, cudaMemcpyHostToDevice));
    return [&] { graph.replay(); };
  };
  passes(replay(1, 1));
  CHECK(unwritten(replay(1, 0)).name == "b");
  passes(replay(1, 1));
  CHECK(unwritten(replay(0, 1)).name == "a");
  CHECK(faults_of(replay(0, 0)).size() == 2);

  const auto again = replay(1, 0);
  const fl::fault twice = unwritten([&] { again(), cudaDeviceSynchronize(), again(); });
  CHECK((twice.count == 6 && twice.value == whole(3)));
}

TEST_CASE("each replay has a new fill, so a copy of the last is not accused" * if_checked()) {
  const device_buffer<unsigned> data(4);
  const captured graph([&](cudaStream_t stream) {
    fl::launch(ignore, 1, 1, 0, stream)(fl::writes_all(bound(data, "out")));
  });
  unwritten([&] { graph.replay(); });
  const std::vector<unsigned> first = data.to_host();
  unwritten([&] { graph.replay(); });
  for (std::size_t i = 0; i < 4; ++i) {
    CHECK(data.to_host()[i] != first[i]);
    CHECK(first[i] != first[(i + 1) % 4]);
  }
}
