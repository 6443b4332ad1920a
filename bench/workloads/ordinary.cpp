#include "ordinary.hpp"

#include "common/device_buffer.hpp"
#include "common/numbers.hpp"
#include "workload.hpp"

namespace {

using example::device_buffer;

template <class T>
std::vector<T> random_below(int end, int count) {
  std::mt19937 random{1};  // NOLINT(bugprone-random-generator-seed)
  std::vector<T> all(count);
  for (T& each : all) each = static_cast<T>(random() % end);
  return all;
}

struct float_operands {
  float_operands(int x_size, int w_size, int y_size)
      : x(random_below<float>(9, x_size)),
        w(random_below<float>(9, w_size)),
        bias(random_below<float>(9, w_size)),
        y(std::vector<float>(y_size)) {}

  device_buffer<float> x, w, bias, y;
};

bench::job layer_norm(const std::vector<int>& size) {
  const int rows = size[0], width = size[1], count = rows * width;
  const auto p = std::make_shared<float_operands>(count, width, count);
  const auto run = [=](cudaStream_t on) {
    ordinary::layer_norm(p->x.data(), p->w.data(), p->bias.data(), p->y.data(), rows, width, on);
  };
  return {p, run, 8.0 * count, 7.0 * count};
}

bench::job transpose(const std::vector<int>& size) {
  const int rows = size[0], columns = size[1], count = rows * columns;
  const auto p = std::make_shared<float_operands>(count, 1, count);
  const auto run = [=](cudaStream_t on) {
    ordinary::transpose(p->x.data(), p->y.data(), rows, columns, on);
  };
  return {p, run, 8.0 * count, 0};
}

bench::job histogram(const std::vector<int>& size) {
  struct operands {
    explicit operands(int n) : bytes(random_below<unsigned char>(ordinary::bins, n)) {}

    device_buffer<unsigned char> bytes;
    device_buffer<unsigned> counts{std::vector<unsigned>(ordinary::bins)};
  };
  const int n = size[0];
  const auto p = std::make_shared<operands>(n);
  const auto run = [=](cudaStream_t on) {
    ordinary::histogram(p->bytes.data(), p->counts.data(), n, on);
  };
  return {p, run, 1.0 * n, 0};
}

bench::job conv2d(const std::vector<int>& size) {
  const int inputs = size[0], outputs = size[1], side = size[2], pixels = side * side;
  const auto p =
      std::make_shared<float_operands>(inputs * pixels, outputs * inputs * 9, outputs * pixels);
  const auto run = [=](cudaStream_t on) {
    ordinary::conv2d(p->x.data(), p->w.data(), p->y.data(), inputs, outputs, side, side, on);
  };
  return {p, run, 4.0 * (inputs + outputs) * pixels, 18.0 * inputs * outputs * pixels};
}

// Each bag has from 0 to 40 rows of the table.
bench::job embedding_bag(const std::vector<int>& size) {
  struct operands : float_operands {
    operands(int rows, int width, const std::vector<int>& ends)
        : float_operands(rows * width, 1, (static_cast<int>(ends.size()) - 1) * width),
          starts(ends),
          ids(random_below<int>(rows, ends.back())) {}

    device_buffer<int> starts, ids;
  };
  const int bags = size[0], rows = size[1], width = size[2];
  std::vector<int> ends{0};
  for (const int length : random_below<int>(41, bags)) ends.push_back(ends.back() + length);
  const auto p = std::make_shared<operands>(rows, width, ends);
  const auto run = [=](cudaStream_t on) {
    ordinary::embedding_bag(p->x.data(), p->ids.data(), p->starts.data(), p->y.data(), bags, width,
                            on);
  };
  return {p, run, 4.0 * width * (ends.back() + bags), 1.0 * width * ends.back()};
}

[[maybe_unused]] const bool registered =
    bench::add("layer_norm", {{10, 3000}, {10'000, 3000}}, layer_norm) &&
    bench::add("transpose", {{150, 200}, {6000, 7000}}, transpose) &&
    bench::add("histogram", {{50'000}, {100'000'000}}, histogram) &&
    bench::add("conv2d", {{12, 6, 14}, {64, 128, 112}}, conv2d) &&
    bench::add("embedding_bag", {{20, 500, 200}, {10'000, 200'000, 200}}, embedding_bag);

}  // namespace
