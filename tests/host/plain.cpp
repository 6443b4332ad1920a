// Pointers, views and arrays in plain C++, where a fault throws.
#include <unistd.h>

#include <algorithm>
#include <numeric>

#include "support/faults.hpp"

TEST_CASE("a pointer is an iterator") {
  std::vector<int> data{3, 1, 2};
  const auto p = fl::bind(data.data(), data.size(), "p");
  std::sort(p, p + 3);
  CHECK(data == std::vector{1, 2, 3});
  CHECK(std::accumulate(p, p + 3, 0) == 6);
}

TEST_CASE("views and arrays work as they do in a kernel") {
  fl::array<float, 2, 4> storage{};
  const fl::tensor<float, 2> x(storage.data(), {4, 2}, "x");
  x[3][1] = 7;
  CHECK(storage[1][3] == 7);
  CHECK(fl::view(storage)(1, 3) == 7);

  struct two {
    float a, b;
  };
  fl::store(two{1, 2}, x, 1, 0);
  CHECK(storage(0, 3) == 2);
  CHECK(fl::load<two>(storage, 0, 2).a == 1);
}

TEST_CASE("a fault throws its record, and is not kept" * if_checked()) {
  std::vector<float> data(6);
  const fl::tensor<const float, 2> x(data.data(), {2, 3}, "x");
  const int bound_line = __LINE__ - 1;

  const fl::fault f = thrown_by([&] { return x(1, 3); });  // faults
  expect(f, kind::out_of_bounds, "x", {1, 3}, {2, 3});
  CHECK(f.space == fl::memory_space::host);
  CHECK(f.access == fl::access_kind::read);
  CHECK(f.device == -1);
  CHECK(f.element_type == "float");
  CHECK(f.bound_at == __FILE__ ":" + std::to_string(bound_line));
  CHECK(f.pid == getpid());
  CHECK_THROWS_WITH_AS(x(1, 3), doctest::Contains("read of \"x\", dim 1: index 3, extent 3"),
                       std::runtime_error);
  CHECK(fl::faults().empty());
}

TEST_CASE("every form names its line" * if_checked()) {
  alignas(16) fl::array<int, 2, 4> a{};
  const auto p = fl::bind(a.data(), 8, "p");
  const auto outside = [](const char* name, const numbers& index, const numbers& extents,
                          auto body) {
    return expect(thrown_by(body), kind::out_of_bounds, name, index, extents);
  };
  outside("p", {8}, {8}, [&] { p[8] = 0; });                                          // faults
  outside("p", {-1}, {8}, [&] { *(p - 1) = 0; });                                     // faults
  outside("p", {8}, {8}, [&] { fl::cast<long>(p)[4] = 0; });                          // faults
  outside("p", {1}, {1}, [&] { fl::limit(fl::cast<long>(p), 1)[1] = 0; });            // faults
  outside("p", {6}, {8}, [&] { fl::checked_raw(p + 6, 3); });                         // faults
  CHECK(outside("", {1, 4}, {2, 4}, [&] { a[1][4] = 0; }).element_type == "int");     // faults
  expect(thrown_by([&] { fl::load<long>(p, 1); }), kind::misaligned, "p", {1}, {8});  // faults
  const fl::fault f = thrown_by([&] { fl::expect_range(p, 1, 2, 0); });               // faults
  expect(f, kind::bad_value, "p", {0}, {8});
  expect(thrown_by([&] { FAULTLINE_ASSERT(p[0] == 1); }), kind::assertion, "", {}, {});  // faults
}

TEST_CASE("a name is any string, and need not outlive the binding" * if_checked()) {
  int value = 0;
  const auto name_of = [](fl::ptr<int> p) { return thrown_by([&] { p[1] = 0; }).name; };
  CHECK(name_of(fl::bind(&value, 1, "layer" + std::to_string(12))) == "layer12");
  CHECK(name_of(fl::bind(&value, 1, std::string_view("weights").substr(0, 6))) == "weight");
  CHECK(name_of(fl::bind(&value, 1)).empty());

  char buffer[] = "first";
  std::vector<fl::ptr<int>> pointers;
  for (const char initial : {'f', 'F'}) {
    buffer[0] = initial;
    pointers.push_back(fl::bind(&value, 1, buffer));
  }
  CHECK(name_of(pointers[0]) == "first");
  CHECK(name_of(pointers[1]) == "First");
}

TEST_CASE("the host functions compile with no CUDA header, and have nothing to report") {
  fl::init();
  fl::set_on_fault(fl::on_fault::exit_thread);
  fl::clear_faults();
  CHECK(fl::faults().empty());
}

namespace {

struct first_base {
  int a;
};
struct second_base {
  int b;
};
struct derived : first_base, second_base {};  // NOLINT(misc-multiple-inheritance)

}  // namespace

TEST_CASE("pointers to a class and to its second base compare as raw ones do") {
  derived object{};
  const fl::ptr<derived> whole_object = fl::bind(&object, 1);
  const fl::ptr<second_base> base = fl::bind(static_cast<second_base*>(&object), 1);
  CHECK((whole_object == base && !(whole_object != base) && !(whole_object < base)));
  CHECK((&object == base && whole_object >= fl::unchecked(base)));
}
