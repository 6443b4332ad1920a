// Loops that count down through a view make every pass. nvcc has unrolled such loops wrongly, to
// two passes, when a check left them by a signed `t >= n`: see view_checks.hpp.
#include "support/device.hpp"

namespace {

using narrow_matrix = fl::tensor<const int, 2, fl::offset32, fl::required>;

enum class form : uint8_t { element, row, tile, tile_of_two_rows };

template <form Form, class Index>
__device__ __forceinline__ int first_of_row(const narrow_matrix& x, Index t) {
  if constexpr (Form == form::element)
    return x(t, 0);
  else if constexpr (Form == form::row)
    return x[t][0];
  else if constexpr (Form == form::tile)
    return fl::tile<1, 2>(x, t, 0)(0, 0);
  else
    return fl::tile<2, 2>(x, t - 1, 0)(1, 0);
}

// A local array makes nvcc unroll the first loop, and the pragma the second.
template <form Form, class Index>
__device__ __forceinline__ void count_down(const narrow_matrix& x, int rows, int* kept, int* sum) {
  fl::array<int, 64> values{};
  for (Index t = rows - 1; t >= 2; --t) values[t - 2] = first_of_row<Form>(x, t);
  *kept = values[0];
  int total = 0;
#pragma unroll 4
  for (Index t = rows - 1; t >= 2; --t) total += first_of_row<Form>(x, t);
  *sum = total;
}

template <form Form, class Index>
__global__ void on_a_view_made_here(fl::ptr<const int> data, int rows, int* out) {
  count_down<Form, Index>(narrow_matrix(data, {rows, 2}), rows, out, out + 1);
}

template <form Form, class Index>
__global__ void on_an_argument(narrow_matrix x, int* out) {
  count_down<Form, Index>(x, static_cast<int>(x.extent(0)), out, out + 1);
}

template <form Form, class Index = int>
void check_count_down() {
  CAPTURE(Form);
  const device_buffer<int> data(ramp<int>(128));
  for (const int rows : {3, 4, 5, 20, 63}) {
    CAPTURE(rows);
    const device_buffer<int> out(std::vector<int>(4, -1));
    const auto faults = faults_of([&] {
      on_a_view_made_here<Form, Index><<<1, 1>>>(bound(data, "x"), rows, out.data());
      on_an_argument<Form, Index><<<1, 1>>>({bound(data, "x"), {rows, 2}}, out.data() + 2);
    });
    CHECK(faults.empty());
    const int sum = rows * (rows - 1) - 2;  // Of 2 t, for t from 2 to rows - 1.
    CHECK(out.to_host() == std::vector<int>{4, sum, 4, sum});
  }
}

}  // namespace

TEST_CASE("a loop that counts down makes every pass") {
  check_count_down<form::element>();
  check_count_down<form::element, unsigned>();
  check_count_down<form::element, int64_t>();
  check_count_down<form::row>();
  check_count_down<form::tile>();
  check_count_down<form::tile_of_two_rows>();
  check_count_down<form::tile_of_two_rows, int64_t>();
}
