// Bad bindings are refused with what was found, what was needed and what to do.
#include <climits>

#include "support/faults.hpp"

namespace {

// The views here are never accessed, so they may claim far more than this.
alignas(16) float data[24];

template <class Body>
void check_refusal(const numbers& shape, const std::string& message, Body body) {
  CHECK(expect(thrown_by(body), kind::bad_binding, "x", {}, shape).message == message);
}

using matrix = fl::tensor<float, 2>;
using strided = fl::strided<float, 2>;

}  // namespace

TEST_CASE("each refusal has its message" * if_checked()) {
  check_refusal({2, -3},
                "Shape [2, -3] has a negative extent. Extents are 0 or more: look for an overflow "
                "or a subtraction where it was computed.",
                [] { matrix(data, {2, -3}, "x"); });  // faults
  check_refusal({1LL << 32, 1LL << 32},
                "Shape [4294967296, 4294967296] is too large: its size in bytes must be below "
                "2^63. Look for an extent or a stride that is uninitialised.",
                [] { matrix(data, {1LL << 32, 1LL << 32}, "x"); });  // faults
  check_refusal({4},
                "The base address is 4 modulo 8, and must be a multiple of 8. Align the buffer, or "
                "bind it with a narrower element type.",
                [] { fl::bind(reinterpret_cast<double*>(data + 1), 4, "x"); });  // faults
  check_refusal({5, 5},
                "Shape [5, 5] reaches elements 0 to 24 of a pointer that has 24. Make the shape "
                "smaller, or bind the pointer to all of its buffer.",
                [] { matrix(fl::bind(data, 24, "x"), {5, 5}); });  // faults
  check_refusal({3, 2},
                "It is writable, but dim 0 has extent 3 and stride 0, so its elements share an "
                "address. Make them const, or add the option fl::overlapping.",
                [] { strided(data, {3, 2}, {0, 1}, "x"); });  // faults
  check_refusal({3, 2},
                "Shape [3, 2] with strides (1, 3) is not contiguous, which an fl::tensor must be. "
                "Keep it as fl::strided, or copy it.",
                [] { matrix(strided(data, {3, 2}, {1, 3}, "x")); });  // faults
}

TEST_CASE("offset32 is checked on the host in every build") {
  using narrow = fl::strided<float, 2, fl::offset32>;
  check_refusal({115713, 4},
                "Shape [115713, 4] with strides (18560, 1) reaches offset 2147614723, and 32-bit "
                "offsets end at 2147483647 (or -2147483648). Remove fl::offset32.",
                [] { narrow(data, {115713, 4}, {18560, 1}, "x"); });  // faults

  CHECK_NOTHROW(narrow(data, {2, 1}, {INT_MAX, LLONG_MAX}));
  CHECK_NOTHROW(narrow(data, {2, 1}, {INT_MIN, 1}));
  CHECK_THROWS_AS(narrow(data, {2, 2}, {INT_MAX, 1}), fl::error);
  CHECK_THROWS_AS(narrow(data, {2, 2}, {INT_MIN, -1}), fl::error);
  CHECK(fl::span<float, fl::offset32>(data, 1LL << 31).extent(0) == 1LL << 31);
  CHECK_THROWS_AS((fl::span<float, fl::offset32>(data, (1LL << 31) + 1)), fl::error);

  // It is the furthest offset that counts, and not the number of elements.
  const fl::strided<const float, 2, fl::offset32> broadcast(data, {1LL << 40, 4}, {0, 1});
  CHECK(&broadcast((1LL << 40) - 1, 3) == data + 3);
}

TEST_CASE("a conversion meets the terms of its new type" * if_checked()) {
  const fl::strided<float, 1, fl::overlapping> shared(data, {4}, {0}, "x");
  const auto f =
      thrown_by([&] { [[maybe_unused]] fl::strided<float, 1> plain = shared; });  // faults
  expect(f, kind::bad_binding, "x", {}, {4});
  CHECK(fl::strided<const float, 1>(shared).extent(0) == 4);
}

TEST_CASE("an empty shape is legal however large its other extents") {
  CHECK(fl::tensor<float, 3>(data, {1LL << 40, 1LL << 40, 0}).empty());
  CHECK(matrix(fl::bind(data, 24) + 100, {0, 5}).empty());
}
