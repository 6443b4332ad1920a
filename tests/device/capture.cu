// fl::capture_faults, and how a fault prints in a test's output.
#include <sstream>

#include "support/device.hpp"

namespace {

__global__ void store_at(fl::ptr<int> p, int index) {
  p[index] = 1;  // faults
}

template <class Value>
std::string printed(const Value& value) {
  std::ostringstream out;
  out << value;
  return out.str();
}

}  // namespace

TEST_CASE("a capture calls its callable once, and has no fault if that has none") {
  const device_buffer<int> data(std::vector{0});
  int calls = 0;
  CHECK(fl::capture_faults([&] { ++calls, store_at<<<1, 1>>>(bound(data, "x"), 0); }).empty());
  CHECK((calls == 1 && data.to_host() == std::vector{1}));
}

TEST_CASE("a capture keeps its faults apart from those before it" * if_checked()) {
  const device_buffer<int> data(4);
  const auto x = bound(data, "x");
  fl::set_on_fault(fl::on_fault::exit_thread);
  store_at<<<1, 1>>>(x, 4);
  std::vector<fl::fault> inner;
  const auto outer = fl::capture_faults([&] {
    store_at<<<1, 2>>>(x, 5);
    inner = fl::capture_faults([&] { store_at<<<1, 3>>>(x, 6); });
    CHECK(fl::faults().size() == 1);
  });
  const std::vector<fl::fault> before = fl::faults();
  fl::clear_faults();
  fl::set_on_fault(fl::on_fault::trap);
  REQUIRE((before.size() == 1 && outer.size() == 1 && inner.size() == 1));
  CHECK(expect(before[0], kind::out_of_bounds, "x", {4}, {4}).count == 1);
  CHECK(expect(outer[0], kind::out_of_bounds, "x", {5}, {4}).count == 2);
  CHECK(expect(inner[0], kind::out_of_bounds, "x", {6}, {4}).count == 3);
}

TEST_CASE("a fault that is thrown ends the callable, and is captured once" * if_checked()) {
  const device_buffer<int> data(4);
  const auto x = bound(data, "x");
  auto faults = fl::capture_faults([&] {
    store_at<<<1, 1>>>(x, 4);
    fl::check_launch();
    FAIL("fl::check_launch did not throw");
  });
  CHECK(faults.size() == 1);

  faults = fl::capture_faults([&] { fl::launch(store_at, 0, 1)(x, 0); });
  REQUIRE(faults.size() == 1);
  CHECK(faults[0].kind == kind::bad_launch);
  CHECK(fl::faults().empty());
}

TEST_CASE("any other exception passes through, and ends the capture" * if_checked()) {
  const device_buffer<int> data(4);
  const auto fails = [&] {
    store_at<<<1, 1>>>(bound(data, "x"), 4);
    throw std::logic_error("its own");
  };
  CHECK_THROWS_AS(fl::capture_faults(fails), std::logic_error);
  CHECK_THROWS_AS(fl::capture_faults([] { fl::check(cudaErrorInvalidValue); }), fl::error);
  CHECK(fl::faults().empty());
  CHECK(fl::capture_faults([] {}).empty());
}

TEST_CASE("a fault prints as its report, and an enumerator as its name in the JSON") {
  fl::fault f;
  f.kind = kind::wrong_space;
  f.space = fl::memory_space::shared;
  f.access = fl::access_kind::write;
  CHECK(printed(f) == fl::to_string(f));
  CHECK(contains(fl::to_json(f), R"("kind":")" + printed(f.kind) + R"(","name":"","space":")" +
                                     printed(f.space) + R"(","access":")" + printed(f.access) +
                                     '"'));
  CHECK(printed(fl::on_fault::exit_thread) == "exit_thread");
  CHECK(doctest::toString(f.kind) == "wrong_space");
}
