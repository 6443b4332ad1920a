// Device buffers, and a way to compare a device function with a host one over edge values.
#pragma once

#include <doctest/doctest.h>

#include <cstdint>
#include <cstdio>
#include <cstring>
#include <limits>
#include <string>
#include <vector>

#include "emulator/control.hpp"
#include "support/own_process.hpp"

// The architecture that the tests are compiled for, in the host pass too.
#ifdef __CUDA_ARCH_LIST__
#define TEST_ARCHITECTURE __CUDA_ARCH_LIST__
#else
#define TEST_ARCHITECTURE 900
#endif

// For behaviour that hardware does not promise.
#define EMULATED_CASE(name) TEST_CASE((name) * doctest::skip(!emulator::active()))

using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = unsigned;
using u64 = unsigned long long;
using s8 = std::int8_t;
using s16 = std::int16_t;
using s32 = int;
using s64 = long long;

constexpr u32 all_lanes = ~0U;

template <class To, class From>
__host__ __device__ To bits_as(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(static_cast<void*>(&to), &from, sizeof to);
  return to;
}

template <class T>
class buffer {
 public:
  explicit buffer(const std::vector<T>& values) : size_(values.size()) {
    REQUIRE(cudaMalloc(&data_, size_ * sizeof(T)) == cudaSuccess);
    REQUIRE(cudaMemcpy(data_, values.data(), size_ * sizeof(T), cudaMemcpyDefault) == cudaSuccess);
  }
  explicit buffer(std::size_t size) : buffer(std::vector<T>(size)) {}
  buffer(const buffer&) = delete;
  buffer& operator=(const buffer&) = delete;
  ~buffer() { cudaFree(data_); }

  T* get() const { return data_; }

  std::vector<T> read() const {
    std::vector<T> values(size_);
    REQUIRE(cudaGetLastError() == cudaSuccess);
    REQUIRE(cudaMemcpy(values.data(), data_, size_ * sizeof(T), cudaMemcpyDefault) == cudaSuccess);
    return values;
  }

 private:
  T* data_ = nullptr;
  std::size_t size_;
};

// Undoes what a test has done to the device. It is no way out of a kernel's error.
inline void reset_device() {
  REQUIRE(cudaDeviceReset() == cudaSuccess);
  cudaGetLastError();
}

template <class Function>
auto tabulate(int count, Function function) {
  std::vector<decltype(function(0))> values;
  values.reserve(count);
  for (int k = 0; k < count; ++k) values.push_back(function(k));
  return values;
}

template <class Body>
__global__ void run_body(Body body) {
  body();
}

template <class Body>
void launch(dim3 blocks, dim3 threads, Body body, std::size_t shared_bytes = 0) {
  run_body<<<blocks, threads, shared_bytes>>>(body);
}

template <class Result, class Function>
__global__ void evaluate_each(Result* results, int count, Function function) {
  const int k = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (k < count) results[k] = static_cast<Result>(function(k));
}

// function(k), computed by the kth thread of the grid.
template <class Result, class Function>
std::vector<Result> on_device(int count, Function function) {
  const buffer<Result> results(count);
  const int threads = count < 256 ? count : 256;
  evaluate_each<<<(count + threads - 1) / threads, threads>>>(results.get(), count, function);
  return results.read();
}

template <class Device, class Host>
void check_each_thread(int count, Device device, Host host, int line = __builtin_LINE()) {
  CAPTURE(line);
  CHECK(on_device<decltype(host(0))>(count, device) == tabulate(count, host));
}

template <class T>
std::vector<T> edge_values() {
  using limits = std::numeric_limits<T>;
  std::vector<T> values{0, 1, 3, limits::max(), limits::lowest()};
  if constexpr (limits::is_integer) {
    for (const u64 value : {2ULL, 8ULL, 15ULL, 31ULL, 32ULL, 33ULL, 64ULL, 0x80ULL, -1ULL, -7ULL,
                            0x0100'0001ULL, 0x8000'0080'8000'8001ULL, 0x1234'5678'9ABC'DEF1ULL}) {
      values.push_back(static_cast<T>(value));
    }
  } else {
    for (const double value : {-0.0, -1.0, 0.1, 0.5, -1.5, 2.5, -1e-3, 1e10, 0x1p31, -0x1p63}) {
      values.push_back(static_cast<T>(value));
    }
    values.insert(values.end(), {1 + limits::epsilon(), limits::min(), -limits::denorm_min(),
                                 limits::infinity(), -limits::infinity(), limits::quiet_NaN()});
  }
  return values;
}

template <class T>
u64 bits_of(const T& value) {
  u64 bits = 0;
  std::memcpy(&bits, &value, sizeof value);
  return bits;
}

template <class T>
std::string in_hexadecimal(const T& value) {
  char text[20];
  std::snprintf(text, sizeof text, "0x%llx ", bits_of(value));
  return text;
}

// The same bits, except that any NaN is as good as another.
struct identical {
  template <class T>
  bool operator()(T a, T b) const {
    if constexpr (std::is_floating_point_v<T>) {
      if (a != a) return b != b;  // NOLINT(misc-redundant-expression): the test for a NaN.
    }
    return bits_of(a) == bits_of(b);
  }
};

// Calls a function with the kth of all the ways to choose its arguments from the values.
#pragma nv_exec_check_disable
template <class Result, int Arity, class T, class Function>
__host__ __device__ Result call_with(const Function& function, const T* values, int count, int k) {
  const T a = values[k % count];
  if constexpr (Arity == 1) {
    return static_cast<Result>(function(a));
  } else if constexpr (Arity == 2) {
    return static_cast<Result>(function(a, values[k / count]));
  } else {
    return static_cast<Result>(function(a, values[k / count % count], values[k / count / count]));
  }
}

template <class Result, int Arity, class T, class Function>
__global__ void evaluate_choices(Result* results, int total, const T* values, int count,
                                 Function function) {
  const int k = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (k < total) results[k] = call_with<Result, Arity>(function, values, count, k);
}

// The part of check_over that all pairs of functions share. It is apart to save build time.
template <class Result, class T>
class comparison {
 public:
  [[gnu::noinline]] comparison(const std::vector<T>& choices, int arity)
      : count(static_cast<int>(choices.size())),
        total(count * (arity > 1 ? count : 1) * (arity > 2 ? count : 1)),
        values(choices),
        found(total),
        expected(total),
        arity_(arity) {}

  template <class Agree>
  [[gnu::noinline]] void check(Agree agree, int line) const {
    const std::vector<Result> results = found.read();
    int k = 0;
    while (k < total && agree(results[k], expected[k])) ++k;
    std::string mismatch;
    if (k < total) {
      mismatch = "found " + in_hexadecimal(results[k]) + "expected " + in_hexadecimal(expected[k]) +
                 "for ";
      for (int n = 0; n < arity_; ++n, k /= count)
        mismatch += in_hexadecimal(values.read()[k % count]);
    }
    INFO("line ", line, ": ", mismatch);
    CHECK(mismatch.empty());
  }

  int count;
  int total;
  buffer<T> values;
  buffer<Result> found;
  std::vector<Result> expected;

 private:
  int arity_;
};

// Checks that `device` and `host` agree on every choice of Arity arguments from the values.
template <class Result, int Arity, class T, class Device, class Host, class Agree = identical>
void check_over(const std::vector<T>& values, Device device, Host host, Agree agree = {},
                int line = __builtin_LINE()) {
  comparison<Result, T> c(values, Arity);
  evaluate_choices<Result, Arity>
      <<<(c.total + 63) / 64, 64>>>(c.found.get(), c.total, c.values.get(), c.count, device);
  for (int k = 0; k < c.total; ++k) {
    c.expected[k] = call_with<Result, Arity>(host, values.data(), c.count, k);
  }
  c.check(agree, line);
}

// CHECK_OVER(u32, 2, values, __umulhi(a, b), u64{a} * b >> 32) compares two expressions in a, b, c.
#define ARGUMENTS_1(T) T a
#define ARGUMENTS_2(T) T a, T b
#define ARGUMENTS_3(T) T a, T b, T c
#define CHECK_OVER(Result, arity, values, device_expression, ...)                         \
  do {                                                                                    \
    using argument = typename std::decay_t<decltype(values)>::value_type;                 \
    check_over<Result, arity>(                                                            \
        values, [] __device__(ARGUMENTS_##arity(argument)) { return device_expression; }, \
        [&](ARGUMENTS_##arity(argument)) { return __VA_ARGS__; });                        \
  } while (false)

// For an expression that means the same on both sides.
#define CHECK_SAME(Result, arity, values, ...) \
  CHECK_OVER(Result, arity, values, (__VA_ARGS__), __VA_ARGS__)

// The value of some PTX that writes %0 and reads %1, %2, ..., all in 32-bit registers.
#define PTX_32(text, ...)                                      \
  [](u32 x, u32 y = 0, u32 z = 0) {                            \
    u32 result;                                                \
    asm("{" text "}" : "=r"(result) : "r"(x), "r"(y), "r"(z)); \
    return result;                                             \
  }(__VA_ARGS__)
