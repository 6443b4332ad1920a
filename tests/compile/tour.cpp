// The tour for plain C++. It prints the line of each fault, and then the result of a clean run.
#include <cstdio>
#include <faultline/faultline.hpp>

namespace fl = faultline;

static float tour(int n) {
  fl::array<float, 4, 4> storage{};
  const auto p = fl::bind(storage.data(), 16, "p");
  const fl::tensor<float, 2, fl::offset32> x(p, {4, 4});
  const fl::strided<const float, 2> q = x;
  fl::i32 big = 2147483647 - (n > 8 ? 0 : 8 - n);
  if (n == 0) p[16] = 0;                        // faults
  if (n == 1) *(p - 1) = 0;                     // faults
  if (n == 2) x[1][n + 2] = 0;                  // faults
  if (n == 3) storage(n + 1, 0) = 0;            // faults
  if (n == 4) fl::load<double>(q, 0, 3);        // faults
  if (n == 5) fl::span<float>(p, 17);           // faults
  if (n == 6) p[2 * big] = 0;                   // faults
  if (n == 7) fl::expect_range(q, 1, 2, 0, 0);  // faults
  if (n == 8) ++big;                            // faults
  FAULTLINE_ASSERT(n != 9, n);                  // faults
  return q.subview(1, 1, 2)(0, 0) + 42;
}

int main() {
  for (int n = 0; n < (FAULTLINE_CHECKED ? 10 : 0); ++n) {
    try {
      tour(n);
    } catch (const fl::error& e) {
      std::printf("%d\n", e.faults().front().line);
    }
  }
  std::printf("%g\n", static_cast<double>(tour(-1)));
}
