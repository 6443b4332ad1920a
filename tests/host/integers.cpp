// Every checked operator, on every mix of operand types and edge values, against 128-bit
// arithmetic.
#include <limits>
#include <optional>

#include "support/faults.hpp"

namespace {

using wide = __int128_t;

template <class T>
using builtin = std::conditional_t<std::is_same_v<T, fl::i32>, int,
                                   std::conditional_t<std::is_same_v<T, fl::u32>, unsigned, T>>;

template <class T>
bool holds(wide value) {
  return value >= std::numeric_limits<T>::min() && value <= std::numeric_limits<T>::max();
}

template <class T>
std::vector<wide> edges() {
  std::vector<wide> values;
  for (const wide size : {wide{0}, wide{2}, wide{31}, wide{46341}, wide{1} << 31, wide{1} << 32,
                          wide{1} << 63, wide{1} << 64}) {
    for (const wide v : {size - 1, size, -size, -size - 1}) {
      if (holds<T>(v)) values.push_back(v);
    }
  }
  return values;
}

// The true value, where 128 bits can hold it. A shift by a negative count has none.
std::optional<wide> truth(char operation, wide a, wide b) {
  if (operation == '+') return a + b;
  if (operation == '-') return a - b;
  if (operation == '*') return a * b;
  if (b < 0 || (b > 62 + (a >> 32 == 0 || a == -1 ? 2 : 0) && a != 0)) return std::nullopt;
  return a == 0 ? 0 : a * (wide{1} << b);
}

// A release build is given only the cases that do not overflow.
template <class A, class B, class Result, class Apply>
void check_operator(char operation, Apply apply) {
  int wrong = 0;
  for (const wide a : edges<builtin<A>>()) {
    for (const wide b : edges<builtin<B>>()) {
      std::optional<wide> expected = truth(operation, a, b);
      if (expected && !holds<Result>(*expected)) expected.reset();
      if (!checked && (!expected || operation == '<')) continue;
      std::optional<wide> actual;
      try {
        actual = static_cast<Result>(
            apply(A(static_cast<builtin<A>>(a)), B(static_cast<builtin<B>>(b))));
      } catch (const fl::error& e) {
        wrong += e.faults().at(0).kind != kind::offset_overflow;
      }
      wrong += actual != expected;
    }
  }
  CHECK_MESSAGE(wrong == 0, operation, doctest::String(" in "),
                doctest::String(__PRETTY_FUNCTION__));
}

template <class A, class B>
void check_pair() {
  using Sum = decltype(builtin<A>{} + builtin<B>{});
  using Shifted = decltype(+builtin<A>{});
  static_assert(std::is_same_v<builtin<decltype(A{} * B{})>, Sum>);
  static_assert(std::is_same_v<builtin<decltype(A{} | B{})>, Sum>);
  static_assert(std::is_same_v<builtin<decltype(A{} << B{})>, Shifted>);
  check_operator<A, B, Sum>('+', [](A a, B b) { return a + b; });
  check_operator<A, B, Sum>('-', [](A a, B b) { return a - b; });
  check_operator<A, B, Sum>('*', [](A a, B b) { return a * b; });
  check_operator<A, B, Shifted>('<', [](A a, B b) { return a << b; });
  if constexpr (sizeof(A) >= sizeof(int)) {
    check_operator<A, B, builtin<A>>('+', [](A a, B b) { return a += b; });
    check_operator<A, B, builtin<A>>('-', [](A a, B b) { return a -= b; });
    check_operator<A, B, builtin<A>>('*', [](A a, B b) { return a *= b; });
    check_operator<A, B, builtin<A>>('<', [](A a, B b) { return a <<= b; });
  }
}

template <class To, class From>
void check_narrow() {
  for (const wide value : edges<From>()) {
    const auto from = static_cast<From>(value);
    if (holds<To>(value)) {
      CHECK((fl::narrow<To>(from) == value));
    } else if (checked) {
      CHECK_THROWS_AS(fl::narrow<To>(from), fl::error);
    }
  }
}

}  // namespace

TEST_CASE_TEMPLATE("a result is a fault if and only if it is not the true value", Other,
                   signed char, unsigned short, int, unsigned, long, unsigned long, long long,
                   unsigned long long) {
  check_pair<fl::i32, Other>();
  check_pair<fl::u32, Other>();
  check_pair<Other, fl::i32>();
  check_pair<Other, fl::u32>();
}

TEST_CASE("the same holds between two checked integers") {
  check_pair<fl::i32, fl::i32>();
  check_pair<fl::i32, fl::u32>();
  check_pair<fl::u32, fl::i32>();
  check_pair<fl::u32, fl::u32>();
}

TEST_CASE_TEMPLATE("narrow faults if and only if the value changes", From, int, unsigned, long,
                   unsigned long) {
  check_narrow<signed char, From>();
  check_narrow<unsigned short, From>();
  check_narrow<int, From>();
  check_narrow<unsigned, From>();
  check_narrow<long, From>();
  check_narrow<unsigned long, From>();
}

TEST_CASE("checked integers are constant expressions, and mix with floats") {
  constexpr fl::i32 tile = fl::i32{16} * 4 + 1;
  static_assert(tile == 65);
  fl::i32 n = 7;
  n *= 1.5;
  double x = 1;
  x += n;
  CHECK(x / n == 1.1);
}

TEST_CASE("an operand of 128 bits is checked where the result is narrower" * if_checked()) {
  fl::i32 n = 1;
  const wide huge = wide{n} << 64;
  CHECK_THROWS_AS(n += huge, fl::error);
  CHECK_THROWS_AS(n = n << huge, fl::error);
  CHECK((n -= wide{3}) == -2);
}
