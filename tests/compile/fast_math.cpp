// Prints what the value checks say of NaN, infinities and denormals. test_fast_math.py builds it
// with flags that let the compiler assume there are none, and expects the same words.
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <faultline/expect.hpp>
#include <faultline/json.hpp>

namespace fl = faultline;

namespace {

template <class Check>
void print_outcome(Check check) {
  try {
    check();
    std::puts("passes");
  } catch (const fl::error& e) {
    std::puts(fl::to_json(e.faults().front()).c_str());
  }
}

// The bits are constants, so that the optimiser sees a value that -ffast-math lets it rule out.
template <class T, class Bits, Bits NotANumber, Bits Infinity, Bits Sign>
void check_values() {
  const auto from_bits = [](T& value, Bits bits) { std::memcpy(&value, &bits, sizeof value); };
  const auto each_check = [&](auto bits) {
    const auto with_value = [&](auto check) {
      print_outcome([&] {
        T value = 0;
        T lowest = 0;
        T highest = 0;
        from_bits(value, bits);
        from_bits(lowest, Sign | Infinity);
        from_bits(highest, Infinity);
        check(fl::bind(&value, 1, "x"), lowest, highest);
      });
    };
    using pointer = fl::ptr<T>;
    using end = const T&;
    with_value([](pointer x, end, end) { fl::expect_finite(x, 0); });
    with_value([](pointer x, end, end) { fl::expect_finite(x[0], x, 0, {1}); });
    with_value([](pointer x, end, end) { fl::expect_range(x, 0, 1, 0); });
    with_value([](pointer x, end, end) { fl::expect_range(x[0], 0.0, 1.0, x, 0, {1}); });
    with_value([](pointer x, end, end highest) { fl::expect_range(x, 0, highest, 0); });
    with_value([](pointer x, end lowest, end highest) { fl::expect_range(x, lowest, highest, 0); });
    with_value([](pointer x, end, end) { FAULTLINE_ASSERT(!x, x[0]); });
  };
  each_check(std::integral_constant<Bits, NotANumber>{});
  each_check(std::integral_constant<Bits, Infinity>{});
  each_check(std::integral_constant<Bits, Sign | Infinity>{});
  each_check(std::integral_constant<Bits, 0>{});
}

void print_record(std::uint64_t bits) {
  double x = 0;
  std::memcpy(&x, &bits, sizeof x);
  print_outcome([&] { FAULTLINE_ASSERT(false, x); });
}

}  // namespace

int main() try {
  check_values<float, std::uint32_t, 0x7fc00000, 0x7f800000, 1U << 31>();
  check_values<double, std::uint64_t, 0xfff8ULL << 48, 0x7ffULL << 52, 1ULL << 63>();
  print_record(0x0000123456789abc);  // A denormal.
  print_record(0xb7a16c2000000000);  // -1e-40F, which is one as a float.
  print_record(0x8000000000000000);
} catch (const std::exception& e) {
  std::puts(e.what());
  return 1;
}
