// Runs the sm_90a kernels whose machine code the test fault_path reads. Each scenario runs its
// kernel in bounds, prints "correct", and then runs it so that it reads past the end of "in".
#include <numeric>

#include "common/device_buffer.hpp"
#include "machine_code/warpgroups.cu"  // NOLINT(bugprone-suspicious-include)
#include "process/scenario.hpp"

namespace {

constexpr int warpgroup = 128;
constexpr int block = 3 * warpgroup;

// The products read whatever is at this address of shared memory, past the 1 KiB that CUDA keeps.
// A descriptor counts in units of 16 bytes.
constexpr descriptor matrix = 1024 / 16;
constexpr int matrix_bytes = 16 << 10;

// `launch` takes how far to go past the end.
template <class Launch, class IsRight>
void run_and_overrun(Launch launch, IsRight is_right) {
  launch(0);
  fl::check(cudaGetLastError());
  fl::check(cudaDeviceSynchronize());
  print(is_right() ? "correct" : "wrong");
  launch(1);
  print(cudaDeviceSynchronize() == cudaSuccess ? "ran on" : "stopped");
}

std::vector<int> ramp() {
  std::vector<int> numbers(warpgroup);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

template <class Kernel, class Bind>
void relay_numbers(Kernel kernel, Bind bind) {
  const example::device_buffer<int> in(ramp());
  const example::device_buffer<float> out(block);
  run_and_overrun([&](int past) { kernel<<<1, block>>>(out.data(), bind(in.data()), past); },
                  [&] { return out.to_host().back() == warpgroup - 1; });
}

}  // namespace

// The argument is the registers that the faulting warpgroup keeps.
SCENARIO(pointer_under_setmaxnreg) {
  const std::map<std::string, decltype(&from_pointer<24>)> kernels{
      {"24", from_pointer<24>}, {"32", from_pointer<32>}, {"40", from_pointer<40>}};
  relay_numbers(kernels.at(given.at(0)),
                [](const int* data) { return fl::bind(data, warpgroup, "in"); });
}

SCENARIO(view_under_setmaxnreg) {
  const std::map<std::string, decltype(&from_view<24>)> kernels{{"24", from_view<24>},
                                                                {"40", from_view<40>}};
  relay_numbers(kernels.at(given.at(0)), [](const int* data) {
    return fl::strided<const int, 4>(data, {1, 1, 1, warpgroup}, {0, 0, 0, 1}, "in");
  });
}

// The scales are zero, so each result is zero or NaN, and never the 1 that it replaces.
SCENARIO(with_a_wgmma_in_flight) {
  constexpr int steps = 4;
  const example::device_buffer<float> in{std::vector<float>(steps)};
  const example::device_buffer<float> out(std::vector<float>(8 * warpgroup, 1));
  run_and_overrun(
      [&](int past) {
        checks_in_flight<<<1, warpgroup, matrix_bytes>>>(
            fl::bind(out.data(), out.size(), "out"), fl::bind<const float>(in.data(), steps, "in"),
            matrix, matrix, steps + past);
      },
      [&] { return out.to_host().back() != 1; });
}
