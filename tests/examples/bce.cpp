// The BCE example: its reference, its results, its baseline, and each value that it must report.
#include "baselines/bce.hpp"

#include "bce_checks.hpp"

using example::relative_error;

namespace {

constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();
constexpr bce::shape single{1, 1, 1, 1}, ragged{3, 2, 5, 7};

// The last has more vectors than the largest grid has threads, and a tail.
constexpr bce::shape shapes[]{single,         {1, 1, 1, 3},   {1, 1, 2, 2},      ragged,
                              {1, 1, 19, 27}, {2, 1, 64, 64}, {1, 1, 1025, 1027}};

void check_summary(const problem& p, const bce::expectation& expected) {
  const bce::summary actual = p.result.to_host().front();
  CHECK(std::abs(actual.loss - expected.loss) <= p.tolerance() * expected.loss);
  CHECK(std::abs(actual.entropy - expected.entropy) <= p.tolerance() * expected.entropy);
  CHECK(std::abs(actual.dice - expected.dice) <= p.tolerance() * expected.dice);
}

void check_results(const problem& p) {
  const auto expected = p.expected();
  check_summary(p, expected);
  CHECK(relative_error(p.dp.to_host(), expected.dp) <= p.tolerance());
}

}  // namespace

TEST_CASE("the reference gives a case worked by hand") {
  const auto e = bce::reference({0.5, 0.75}, {1, 0});
  CHECK(std::abs(e.entropy - 1.5 * std::log(2.0)) < 1e-15);
  CHECK(std::abs(e.dice - 1.00001 / 2.25001) < 1e-15);
  CHECK(std::abs(e.loss - (1.5 * std::log(2.0) + 1.25 / 2.25001)) < 1e-15);
}

TEST_CASE("the reference's gradient agrees with finite differences") {
  const auto in = bce::random_inputs(20, 7);
  const std::vector<double> p(in.p.begin(), in.p.end());
  const std::vector<double> t(in.t.begin(), in.t.end());
  const auto loss = [&](std::size_t i, double change) {
    auto moved = p;
    moved[i] += change;
    return bce::reference(moved, t).loss;
  };
  std::vector<double> slopes(p.size());
  for (std::size_t i = 0; i < p.size(); ++i) slopes[i] = (loss(i, 1e-6) - loss(i, -1e-6)) / 2e-6;
  CHECK(relative_error(bce::reference(p, t).dp, slopes) < 1e-8);
}

TEST_CASE("the kernels match the reference") {
  for (const auto& s : shapes) {
    const problem p(s);
    CAPTURE(p.n);
    p.run();
    check_results(p);
  }
}

TEST_CASE("the baseline matches the reference") {
  for (const auto& s : shapes) {
    const problem p(s);
    CAPTURE(p.n);
    baseline::bce::run(p);
    check_results(p);
  }
}

TEST_CASE("buffers that do not start on 16 bytes are read one element at a time") {
  const problem whole({1, 1, 1, 700});
  const bce::shape rest{1, 1, 1, 699};
  const auto p = bound(whole.p, "p") + 1;
  const auto t = bound(whole.t, "t") + 1;
  const auto result = bound(whole.result, "result");
  bce::loss(rest, p, t, bound(whole.partials, "partials"), result);
  bce::gradient(rest, p, t, result, bound(whole.dp, "dp") + 1);

  const auto but_first = [](const std::vector<float>& v) {
    return std::vector<double>(v.begin() + 1, v.end());
  };
  const auto expected = bce::reference(but_first(whole.host.p), but_first(whole.host.t));
  check_summary(whole, expected);
  CHECK(relative_error(but_first(whole.dp.to_host()), expected.dp) <= whole.tolerance());
}

TEST_CASE("a lone NaN is reported" * if_checked()) {
  const problem p(single, {{not_a_number}, {1}});
  CHECK(std::isnan(check_bad_value(fault_of([&] { p.run(); }), "p", {0, 0, 0, 0}, single)));
}

TEST_CASE("values just outside the range are reported" * if_checked()) {
  for (const float value : {1.0000001F, -1e-7F}) {
    const problem p(single, {{value}, {1}});
    CHECK(check_bad_value(fault_of([&] { p.run(); }), "p", {0, 0, 0, 0}, single) == value);
  }
}

TEST_CASE("the ends of the range are clean, and the logarithm stops at -100") {
  for (const float value : {0.F, 1.F, -0.F}) {
    CAPTURE(value);
    const problem p(single, {{value}, {1 - value}});
    CHECK(faults_of([&] { p.run(); }).empty());
    CHECK(p.result.to_host().front().entropy == 100);
    check_results(p);
  }
}

TEST_CASE("the record counts the threads that met a bad value" * if_checked()) {
  const problem p(ragged);
  for (const int index : {0, 120, 124}) p.spoil(index, not_a_number);
  CHECK(fault_of([&] { p.run(); }).count == 3);
}

TEST_CASE("each lane of a vector, and the tail, reports its own coordinates" * if_checked()) {
  const std::vector<std::pair<int, numbers>> places{{116, {1, 1, 1, 4}},
                                                    {117, {1, 1, 1, 5}},
                                                    {118, {1, 1, 1, 6}},
                                                    {119, {1, 1, 2, 0}},
                                                    {209, {2, 1, 4, 6}}};
  for (const auto& [flat, index] : places) {
    const problem p(ragged);
    p.spoil(flat, 2);
    CHECK(check_bad_value(fault_of([&] { p.run(); }), "p", index, ragged) == 2);
  }
}

TEST_CASE("a bad target is reported under its own name" * if_checked()) {
  const problem p(single, {{0.5F}, {255}});
  CHECK(check_bad_value(fault_of([&] { p.run(); }), "t", {0, 0, 0, 0}, single) == 255);
}

TEST_CASE("empty input launches nothing") {
  CHECK_NOTHROW(problem({0, 1, 4, 4}).run());
  CHECK_NOTHROW(problem({1 << 30, 1 << 30, 1 << 30, 0}).run());
}

TEST_CASE("a shape that an int cannot index is refused") {
  for (const bce::shape s : {bce::shape{2048, 1, 1024, 1024}, bce::shape{1, -1, -1, 1}}) {
    CHECK_THROWS_WITH_AS(bce::loss(s, nullptr, nullptr, nullptr, nullptr),
                         doctest::Contains("at most 2147221503 elements"), std::invalid_argument);
  }
}
