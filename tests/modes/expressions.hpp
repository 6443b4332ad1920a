// What the programs that test_expressions.py generates have in common. Each defines `evaluate`.
#pragma once

#include <cstdint>
#include <cstdio>
#include <cstring>
#include <type_traits>

#include <faultline/faultline.hpp>

namespace fl = faultline;

#ifdef __CUDACC__
#define ANYWHERE __host__ __device__
#else
#define ANYWHERE
#endif

// Operands that only convert to a number.
enum small_enum : int {};
enum wide_enum : unsigned long {};
struct whole {
  long value;
  ANYWHERE operator long() const { return value; }
};
struct half_like {
  float value;
  ANYWHERE operator float() const { return value; }
};

// Any enum converts to this, which does not make these operators the enum's own.
struct bystander {
  ANYWHERE bystander(long /*value*/) {}
};
ANYWHERE bystander operator+(bystander, bystander);
ANYWHERE bystander operator*(int, bystander);

// Operands that convert too, but whose own operators must be called.
enum own_enum : int {};
struct own_class {
  int value;
  ANYWHERE operator int() const { return value; }
};
struct own_template {
  int value;
  ANYWHERE operator int() const { return value; }
};

ANYWHERE inline long mixed(long other, long own, bool own_is_left) {
  return (other % 1000 + 1000) % 1000 + (own % 1000 + 1000) % 1000 * 1000 + own_is_left * 1000000L;
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are operators and types.
#define FOR_INTEGERS template <class T, class = std::enable_if_t<std::is_integral_v<T>>>
#define OWN_BINARY(prefix, op, T, Own)                                               \
  prefix ANYWHERE inline long operator op(T a, Own b) { return mixed(a, b, false); } \
  prefix ANYWHERE inline long operator op(Own a, T b) { return mixed(b, a, true); }
#define OWN_ASSIGNMENT(prefix, op, T, Own)             \
  prefix ANYWHERE inline T& operator op(T& a, Own b) { \
    return a = static_cast<T>(mixed(a, b, false));     \
  }
#define FOR_EACH_OWN(define, op)                                                                   \
  define(, op, int, own_enum) define(, op, unsigned, own_enum) define(, op, int, const own_class&) \
      define(, op, unsigned, const own_class&) define(FOR_INTEGERS, op, T, own_template)
#define OWN_COMPARISON(op) FOR_EACH_OWN(OWN_BINARY, op)
#define OWN_ARITHMETIC(op) FOR_EACH_OWN(OWN_BINARY, op) FOR_EACH_OWN(OWN_ASSIGNMENT, op## =)
// NOLINTEND(bugprone-macro-parentheses)

OWN_ARITHMETIC(+)
OWN_ARITHMETIC(-)
OWN_ARITHMETIC(*)
OWN_ARITHMETIC(/)
OWN_ARITHMETIC(%)
OWN_ARITHMETIC(&)
OWN_ARITHMETIC(|)
OWN_ARITHMETIC(^)
OWN_ARITHMETIC(<<)
OWN_ARITHMETIC(>>)
OWN_COMPARISON(==)
OWN_COMPARISON(!=)
OWN_COMPARISON(<)
OWN_COMPARISON(>)
OWN_COMPARISON(<=)
OWN_COMPARISON(>=)

ANYWHERE constexpr __uint128_t wide(std::uint64_t high, std::uint64_t low) {
  return static_cast<__uint128_t>(high) << 64 | low;
}

struct result {
  int type;  // Its place in TYPES, in arithmetic.py.
  bool is_checked;
  std::uint64_t high, low;  // For a real number, two doubles that add up to it.
};

template <class T, class... Type>
ANYWHERE constexpr int place_among() {
  int place = 0;
  static_cast<void>(((++place, std::is_same_v<T, Type>) || ...));
  return place - 1;
}

template <class T>
ANYWHERE result result_of(T value, bool is_checked = false) {
  if constexpr (std::is_class_v<T>) {
    using Plain = std::conditional_t<std::is_same_v<T, fl::i32>, int, unsigned>;
    return result_of<Plain>(value, true);
  } else {
    constexpr int type =
        place_among<T, bool, char, signed char, unsigned char, short, unsigned short, int, unsigned,
                    long, unsigned long, long long, unsigned long long, __int128_t, __uint128_t,
                    float, double, long double, T>();
    result r{type, is_checked, 0, 0};
    if constexpr (std::is_floating_point_v<T>) {
      const auto head = static_cast<double>(value);
      const auto tail = static_cast<double>(value - head);
      memcpy(&r.high, &head, sizeof head);
      memcpy(&r.low, &tail, sizeof tail);
    } else {
      r.high = static_cast<std::uint64_t>(static_cast<__uint128_t>(value) >> 64);
      r.low = static_cast<std::uint64_t>(value);
    }
    return r;
  }
}

inline constexpr int elements = 64;

#ifdef __CUDACC__

__device__ result evaluate(int number, fl::ptr<int> middle);

static __global__ void evaluate_one(int number, fl::ptr<int> middle, result* out) {
  *out = evaluate(number, middle);
}

template <class T>
T* allocate(int count) {
  T* data = nullptr;
  fl::check(cudaMallocManaged(&data, count * sizeof(T)));
  return data;
}

inline result run(int number, fl::ptr<int> middle) {
  static auto* const out = allocate<result>(1);
  fl::set_on_fault(fl::on_fault::exit_thread);
  fl::clear_faults();
  evaluate_one<<<1, 1>>>(number, middle, out);
  fl::check(cudaDeviceSynchronize());
  return *out;
}

#else

result evaluate(int number, fl::ptr<int> middle);

template <class T>
T* allocate(int count) {
  return new T[count];
}

inline result run(int number, fl::ptr<int> middle) { return evaluate(number, middle); }

#endif

// Prints a line for each of the expressions.
inline void print_results(int count) {
  static int* const data = allocate<int>(elements);
  for (int n = 0; n < elements; ++n) data[n] = 3 * n + 1;
  for (int number = 0; number < count; ++number) {
    try {
      const result r = run(number, fl::bind(data, elements, "data") + elements / 2);
      std::printf("[%d, %d, %lu, %lu]\n", r.type, r.is_checked, r.high, r.low);
    } catch (const fl::error& e) {
      std::puts(fl::to_json(e.faults().at(0)).c_str());
    }
  }
}
