// The message of a FAULTLINE_ASSERT gives each value its own expression, or none.
#include "support/faults.hpp"

#define MESSAGE_OF(...) thrown_by([&] { __VA_ARGS__; }).message

namespace {

template <int First, int Second>
int sum() {
  return First + Second;
}

struct point {
  int x, y;
};

template <class... Value>
void assert_packs(Value... value) {
  const auto with = [&](auto... more) { FAULTLINE_ASSERT(false, value..., more...); };
  with();
}

}  // namespace

// The spelling is the subject here.
// clang-format off

TEST_CASE("literals hide their commas, quotes and brackets" * if_checked()) {
  const int n = 1;
  CHECK(MESSAGE_OF(FAULTLINE_ASSERT(n > 1'000, n)) == "n > 1'000, with n = 1");
  CHECK(MESSAGE_OF(FAULTLINE_ASSERT(n > 0xff'ff, 0b1'0, 0x1.a'ap9, n)) ==
        "n > 0xff'ff, with 0b1'0 = 2, 0x1.a'ap9 = 852, n = 1");
  CHECK(MESSAGE_OF(FAULTLINE_ASSERT(n == u8',', L'(', '\'', '"', n)) ==
        R"(n == u8',', with L'(' = 40, '\'' = 39, '"' = 34, n = 1)");
  CHECK(MESSAGE_OF(FAULTLINE_ASSERT(n == R"(",\)"[0], u8R"x()",)x"[1], n)) ==
        R"-(n == R"(",\)"[0], with u8R"x()",)x"[1] = 34, n = 1)-");
  CHECK(MESSAGE_OF(FAULTLINE_ASSERT(n == "\\,\""[0] , n /* a, b */ , -n)) ==
        R"(n == "\\,\""[0], with n = 1, -n = -1)");
}

TEST_CASE("a value may have commas in braces or template arguments" * if_checked()) {
  const int n = 1;
  const point origin{};
  const point* p = &origin;
  CHECK(MESSAGE_OF(FAULTLINE_ASSERT(n < 0, sum<1, 2>(), point{3, 4}.y)) ==
        "n < 0, with sum<1, 2>() = 3, point{3, 4}.y = 4");
  CHECK(MESSAGE_OF(FAULTLINE_ASSERT(n<0, n>0, n<2, p->x, n<<1, n > 0)) ==
        "n<0, with n>0 = 1, n<2 = 1, p->x = 0, n<<1 = 2, n > 0 = 1");
}

// clang-format on

TEST_CASE("values have no names where the text cannot be matched to them" * if_checked()) {
  const int n = 1;
  CHECK(MESSAGE_OF(assert_packs(5, 6)) == "false, with 5, 6");

#define BOTH n, -n
  CHECK(thrown_by([&] { FAULTLINE_ASSERT(n < 0, BOTH, sum<1, 2>()); }).message ==
        "n < 0, with 1, -1, 3");

  const std::string long_name(300, 'x');
  const fl::fault cut = thrown_by([&] {
    fl::detail::assertion_failed(fl::detail::site::here(), ("ok, f<1, " + long_name).c_str(), 1, 2,
                                 fl::detail::end_of_values{});
  });
  CHECK(cut.message == "ok, with 1, 2");
}
