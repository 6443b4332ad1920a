// A read-only view promises nothing about the rest of its buffer. Each kernel makes one of elements
// 0 and 1, writes 40 to element 2 through one argument, and reads that back through another.
#include "support/device.hpp"

namespace {

using first_two = fl::span<const int, fl::read_only>;

// If nvcc assumed that `read` and `written` do not alias, it would reuse the first read.
template <class Written, class Read>
__device__ void write_and_read(first_two fixed, Written&& written, Read&& read, int zero,
                               int* seen) {
  const int before = read[zero];
  written[zero] = fixed[zero] + 40;
  const int after = read[zero];
  seen[0] = before, seen[1] = after;
}

__global__ void of_a_subspan(fl::span<int> all, fl::span<int> last, int zero, int* seen) {
  write_and_read(all.subspan(0, 2), all.subspan(2, 2), last, zero, seen);
}

__global__ void of_a_pointer(fl::ptr<int> all, fl::ptr<int> last, int zero, int* seen) {
  write_and_read({all, 2}, all + 2, last, zero, seen);
}

__global__ void of_const_data(fl::span<const int> all, fl::span<int> last, int zero, int* seen) {
  write_and_read({all.data(), 2}, last, all.subspan(2, 2), zero, seen);
}

__global__ void as_an_argument(first_two fixed, fl::span<int> all, fl::span<int> last, int zero,
                               int* seen) {
  write_and_read(fixed, all.subspan(2, 2), last, zero, seen);
}

struct inputs_and_output {
  first_two fixed;
  fl::span<int> written;
};

__global__ void in_a_struct(inputs_and_output p, fl::span<int> last, int zero, int* seen) {
  write_and_read(p.fixed, p.written, last, zero, seen);
}

template <class Launch>
void check_write_is_seen(Launch launch) {
  const device_buffer<int> data(ramp<int>(4)), seen(std::vector<int>(2));
  const fl::span<int> all(data.data(), 4, "all");
  CHECK(faults_of([&] { launch(all, all.subspan(2, 2), seen.data()); }).empty());
  CHECK(seen.to_host() == std::vector<int>{2, 40});
}

}  // namespace

TEST_CASE("a write beside a read-only view is seen") {
  check_write_is_seen(
      [](auto all, auto last, int* seen) { of_a_subspan<<<1, 1>>>(all, last, 0, seen); });
  check_write_is_seen([](auto all, auto last, int* seen) {
    of_a_pointer<<<1, 1>>>(all.data(), last.data(), 0, seen);
  });
  check_write_is_seen(
      [](auto all, auto last, int* seen) { of_const_data<<<1, 1>>>(all, last, 0, seen); });
  check_write_is_seen([](auto all, auto last, int* seen) {
    as_an_argument<<<1, 1>>>(all.subspan(0, 2), all, last, 0, seen);
  });
  check_write_is_seen([](auto all, auto last, int* seen) {
    in_a_struct<<<1, 1>>>({all.subspan(0, 2), last}, last, 0, seen);
  });
}
