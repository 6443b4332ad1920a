// fl::ptr and fl::i32 are built-in types in a release build, so they bring none of our names to a
// user's call. And our own calls find none of the user's.
#include <algorithm>
#include <atomic>
#include <sstream>

#include "support/faults.hpp"

namespace {

// Each takes its arguments by a conversion, so one of ours with that name would be a better match.
namespace same_names {

int load(fl::ptr<const float> p, long i) { return static_cast<int>(2 * p[i]); }
int limit(fl::ptr<const float> /*p*/, long /*count*/) { return -1; }
int unchecked(fl::ptr<const float> /*p*/) { return -2; }
int as_pointer(fl::ptr<const float> /*p*/) { return -3; }
int as_builtin(long /*i*/) { return -4; }
int at_most(long /*used*/, long /*most*/) { return -5; }
int same_value(long /*a*/, long /*b*/) { return -6; }
int widen(long /*i*/) { return -7; }
int stay_checked(long /*i*/) { return -8; }

template <class T>
struct box {
  T item;
};
template <class T>
int widen(const box<T>& /*b*/, int /*unused*/ = 0) {
  return -9;
}

TEST_CASE("a user's function that has one of our names is the one called") {
  float data[2] = {3, 4};
  const auto p = fl::bind(+data, 2, "p");
  const fl::i32 i = 1;
  CHECK(load(p, i) == 8);
  CHECK(limit(p, 1) == -1);
  CHECK(unchecked(p) == -2);
  CHECK(as_pointer(p) == -3);
  CHECK(as_builtin(i) == -4);
  CHECK(at_most(i, i) == -5);
  CHECK(same_value(i, 1) == -6);
  CHECK(widen(i) == -7);
  CHECK(stay_checked(i) == -8);
  CHECK(widen(box<fl::i32>{}) == -9);
  CHECK(widen(box<fl::ptr<fl::u32>>{}) == -9);
}

}  // namespace same_names

TEST_CASE("views and arrays do bring our names") {
  float data[2] = {3, 4};
  const fl::span<float> s(data, 2, "s");
  fl::array<float, 2> a{};
  store(load(s, 1), a, 0);
  memcpy(s, a, sizeof(float));
  CHECK(load(a, 0) + data[0] == 8);
}

// Each is a better match than the function of ours with that name, and cannot be called.
namespace lures {

struct count {
  operator int() const { return 1; }
};
struct element {
  int value;
};

void widen(count) = delete;
void promote(count) = delete;
void integer_in(count&) = delete;
void within_64_bits(count) = delete;
void address_of(const fl::ptr<element>&) = delete;
void as_pointer(fl::ptr<element>) = delete;

}  // namespace lures

TEST_CASE("our own calls find none of the user's functions") {
  lures::element data[2] = {{3}, {4}};
  const auto p = fl::bind(+data, 2, "p");
  const lures::count one;
  const fl::tensor<lures::element, 2> x(data, {one, 2}, "x");
  fl::i32 i = 1;
  i += one;
  CHECK(i * one + one * i == 4);
  CHECK(p[one].value + x(0, one).value == 8);
  memset(p, 0, one);
  CHECK(static_cast<bool>(p));
}

namespace own_min_and_max {

int min(int /*a*/, int /*b*/) { return -1; }
long max(long /*a*/, long /*b*/) { return -2; }

TEST_CASE("a user's min and max are the ones called") {
  const fl::i32 i = 5;
  const fl::u32 u = 5;
  CHECK(min(i, 3) + min(3, i) + min(i, i) + min(u, u) == -4);
  CHECK(max(i, 3) + max(3, i) + max(i, i) + max(u, 3U) == -8);
}

}  // namespace own_min_and_max

TEST_CASE("std::min and std::max, after a using-declaration") {
  using std::max;
  using std::min;
  const fl::i32 i = 5;
  const fl::u32 u = 5;
  static_assert(std::is_same_v<std::decay_t<decltype(min(i, 3))>, fl::i32>);
  static_assert(std::is_same_v<std::decay_t<decltype(max(3U, u))>, fl::u32>);
  CHECK(min(i, 3) + 10 * max(3, i) + 100 * min(i, i - 1) == 453);
  CHECK(min<long>(i, i) + max<int>(i, i) == 10);
  CHECK(min(7U, u) + 10 * max(u, ~0U >> 29) == 75U);
}

// It converts to a number, and its operator changes it.
struct digits {
  int value;
  operator int() const { return value; }
  digits& operator<<(int digit) {
    value = 10 * value + digit;
    return *this;
  }
};

TEST_CASE("an operand that its operator changes, or that cannot be copied") {
  const fl::i32 i = 2;
  digits number{1};
  number << i << i + 1;
  CHECK(number.value == 123);
  const std::atomic<int> shared{7};
  CHECK(shared * i + i * shared == 28);
  std::ostringstream text;
  text << -i << ' ' << fl::u32{~0U};
  CHECK(text.str() == "-2 4294967295");
}

}  // namespace
