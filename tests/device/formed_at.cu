// A fault in a helper gives the line at which its pointer was formed, which a comment marks.
#include <cuda/std/iterator>

#include "support/device.hpp"

namespace {

struct pair {
  int first, second;
};

__host__ __device__ int first_of(fl::ptr<const int> p) {
  return *p;  // faults
}

__device__ __noinline__ int first_of_in_a_call(fl::ptr<const int> p) {
  return *p;  // faults
}

__device__ int4 vector_at(fl::ptr<const int> p) {
  return *fl::cast<int4>(p);  // faults
}

__device__ int sum_of(fl::ptr<const int> p, int count) {
  int sum = 0;
  for (int i = 0; i < count; ++i) sum += *p++;  // faults
  return sum;
}

__device__ int moved_and_read(fl::ptr<const int> p, int i) {
  p += i;     // formed in the helper
  return *p;  // faults
}

__host__ __device__ int moved_as_read(fl::ptr<const int> p, int i, int form) {
  if (form == 0) return *(p + i);                    // faults
  if (form == 1) return fl::cast<int2>(p + i)[0].x;  // faults
  if (form == 2) return fl::load(p + i, 0);          // faults
  return *fl::checked_raw(p + i, 1);                 // faults
}

void check_formed(const fl::fault& f, std::int64_t index,
                  const std::string& on_line = "// formed") {
  INFO(fl::to_string(f));
  CHECK(f.index == numbers{index});
  CHECK(contains(source_of(f), "// faults"));
  CHECK(contains(source_at(f.formed_at), on_line));
}

}  // namespace

TEST_CASE("each kind of arithmetic gives its line" * if_checked()) {
  const device_buffer<int> data(8);
  const auto p = bound(data, "p");
  // clang-format off
  check_formed(caught([=] __device__ { first_of(p + 8); }), 8);                        // formed: 1
  check_formed(caught([=] __device__ { first_of(9 + p); }), 9, "formed: 2");           // formed: 2
  check_formed(caught([=] __device__ { first_of(p - 2); }), -2, "formed: 3");          // formed: 3
  check_formed(caught([=] __device__ { auto q = p; first_of(q += 10); }), 10, ": 4");  // formed: 4
  check_formed(caught([=] __device__ { auto q = p; first_of(q -= 3); }), -3, ": 5");   // formed: 5
  check_formed(caught([=] __device__ { first_of(p + fl::i32{11}); }), 11, ": 6");      // formed: 6
  check_formed(caught([=] __device__ { first_of(fl::i32{12} + p); }), 12, ": 7");      // formed: 7
  check_formed(caught([=] __device__ { first_of_in_a_call(p + 13); }), 13, ": 8");     // formed: 8
  // clang-format on
}

TEST_CASE("the call that faults is told from the others" * if_checked()) {
  const device_buffer<int> data(8);
  const auto p = bound(data, "p");
  for (const int bad : {0, 1, 2}) {
    const fl::fault f = caught([=] __device__ {
      vector_at(p + (bad == 0 ? 8 : 0));  // formed: 0
      vector_at(p + (bad == 1 ? 8 : 4));  // formed: 1
      vector_at(p + (bad == 2 ? 8 : 4));  // formed: 2
    });
    check_formed(f, 8, "formed: " + std::to_string(bad));
  }
}

TEST_CASE("the line survives casts, limits and steps" * if_checked()) {
  const device_buffer<int> data(8);
  const auto p = bound(data, "p");
  const auto through_void = [=] __device__ {
    const fl::ptr<const void> untyped = p + 8;  // formed
    first_of(fl::cast<int>(untyped));
  };
  const auto limited = [=] __device__ {
    const auto row = p + 4;  // formed
    sum_of(fl::limit(row, 3), 4);
  };
  const auto misaligned = [=] __device__ { vector_at(p + 1); };  // formed
  check_formed(caught(through_void), 8);
  check_formed(caught(limited), 3);
  check_formed(caught(misaligned), 1);
}

TEST_CASE("arithmetic on the line of the access leaves the caller's" * if_checked()) {
  const device_buffer<int> data(8);
  const auto p = bound(data, "p");
  for (const int form : {0, 1, 2, 3}) {
    check_formed(caught([=] __device__ { moved_as_read(p + 4, 4, form); }), 8);  // formed
    check_formed(thrown_by([&] { moved_as_read(p + 4, 4, form); }), 8);          // formed
  }
}

TEST_CASE("a helper's arithmetic on a line of its own comes last" * if_checked()) {
  const device_buffer<int> data(8);
  const auto p = bound(data, "p");
  check_formed(caught([=] __device__ { moved_and_read(p + 4, 4); }), 8, "formed in the helper");
}

TEST_CASE("there is no line where it would add nothing" * if_checked()) {
  const device_buffer<int> data(8);
  const auto p = bound(data, "p");
  const fl::span<int> x(data.data(), 8, "x");
  CHECK(!caught([=] __device__ { first_of(p + 8); }).formed_at.empty());
  CHECK(caught([=] __device__ { x[8] = 0; }).formed_at.empty());  // In the same slot.
  CHECK(caught([=] __device__ { *(p + 8) = 0; }).formed_at.empty());
  CHECK(caught([=] __device__ { sum_of(p, 9); }).formed_at.empty());
}

TEST_CASE("p->member has the pointer's line to go on" * if_checked()) {
  const device_buffer<pair> data(4);
  const auto p = bound(data, "p");
  const fl::fault f = caught([=] __device__ { (p + 4)->first = 0; });  // formed
  CHECK(f.line == 0);
  CHECK(contains(source_at(f.formed_at), "// formed"));
}

TEST_CASE("a pointer may be formed on the host" * if_checked()) {
  const device_buffer<int> data(8);
  const auto end = bound(data, "p") + 8;  // formed on the host
  check_formed(caught([=] __device__ { first_of(end); }), 8, "formed on the host");
  check_formed(caught([=] __device__ { first_of(end + 1); }), 9, "in a kernel");  // in a kernel

  int local[4] = {};
  const auto p = fl::bind(&local[0], 4, "local");
  check_formed(thrown_by([&] { first_of(p + 4); }), 4);  // formed
}

TEST_CASE("the host does not read the line of a pointer that a kernel formed" * if_checked()) {
  const device_buffer<int> data(8);
  const device_buffer<fl::ptr<int>> result(1);
  const auto p = bound(data, "p");
  const auto out = bound(result, "out");
  run([=] __device__ { *out = p + 8; });
  const fl::fault f = thrown_by([&] { first_of(result.to_host()[0]); });
  CHECK(expect(f, kind::out_of_bounds, "p", {8}, {8}).formed_at.empty());
}

TEST_CASE("arithmetic on an array, a row or a span gives the user's line" * if_checked()) {
  const auto on_array = [] __device__ {
    __shared__ fl::array<int, 4> row;
    first_of(row + opaque(4));  // formed
  };
  const auto on_row = [] __device__ {
    __shared__ fl::array<int, 2, 4> tile;
    first_of(tile[1] + opaque(5));  // formed
  };
  const auto on_span = [] __device__ {
    __shared__ int row[4];
    first_of(fl::view(row, "row") + opaque(6));  // formed
  };
  const auto at_end = [] __device__ {
    __shared__ fl::array<int, 4> row;
    first_of(row.end());
  };
  check_formed(caught(on_array), 4);
  check_formed(caught(on_row), 5);
  check_formed(caught(on_span), 6);
  CHECK(caught(at_end).formed_at.empty());
}

TEST_CASE("arithmetic inside libcu++ leaves the user's line" * if_checked()) {
  const device_buffer<int> data(8);
  const auto p = bound(data, "p");
  const auto advanced = [=] __device__ {
    const auto row = p + 4;  // formed
    first_of(cuda::std::next(row, 5));
  };
  check_formed(caught(advanced), 9);
}
