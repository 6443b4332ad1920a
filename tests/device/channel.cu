// The fault channel under contention, and when its writers are killed. A trap ends a process's use
// of CUDA, so each launch has a process of its own.
#include "emulator/control.hpp"
#include "support/device.hpp"
#include "support/own_process.hpp"

namespace {

// Every number in a record follows from its block and thread, so a mixture of two shows.
__global__ void all_fault(fl::tensor<int, 3> host_named) {
  const fl::tensor<int, 3> device_named(host_named.data(), {1, 2, 3}, "named in the kernel");
  const int who = blockIdx.x * blockDim.x + threadIdx.x;
  if (threadIdx.x % 2 == 0) host_named(who + 1, -who, 3 * who) = 0;  // faults: even
  device_named(who + 1, -who, 3 * who) = 0;                          // faults: odd
}

void check_whole(const fl::fault& f, unsigned threads) {
  const std::int64_t who = f.block[0] * threads + f.thread[0];
  const bool even = f.thread[0] % 2 == 0;
  expect(f, kind::out_of_bounds, even ? "named on the host" : "named in the kernel",
         {who + 1, -who, 3 * who}, {1, 2, 3}, even ? "faults: even" : "faults: odd");
  CHECK(f.file == __FILE__);
  CHECK(f.function == "all_fault");
  CHECK(f.element_type == "int");
  CHECK(contains(f.bound_at, __FILE__ ":"));
  CHECK(f.count >= 1);
}

// `before_launch` steers the emulator.
template <class Before>
std::vector<fl::fault> run_all_fault(unsigned blocks, unsigned threads, fl::on_fault action,
                                     Before before_launch) {
  fl::set_on_fault(action);
  int* data = nullptr;
  fl::check(cudaMalloc(&data, 6 * sizeof(int)));
  const fl::tensor<int, 3> x(data, {1, 2, 3}, "named on the host");
  before_launch();
  all_fault<<<blocks, threads>>>(x);
  CHECK((cudaDeviceSynchronize() == cudaSuccess) == (action == fl::on_fault::exit_thread));
  return fl::faults();
}

}  // namespace

TEST_CASE("when every thread of many blocks faults and traps, the records are whole") {
  for (unsigned seed = 0; seed < (emulator::active() ? 100 : 20); ++seed) {
    CAPTURE(seed);
    in_own_process([&] {
      const auto faults =
          run_all_fault(64, 128, fl::on_fault::trap, [&] { emulator::set_seed(seed); });
      REQUIRE((faults.size() == 1 || faults.size() == 2));
      for (const fl::fault& f : faults) check_whole(f, 128);
    });
  }
}

TEST_CASE("when the threads exit instead, the counts are exact too") {
  for (unsigned seed = 0; seed < 20; ++seed) {
    CAPTURE(seed);
    in_own_process([&] {
      const auto faults =
          run_all_fault(16, 128, fl::on_fault::exit_thread, [&] { emulator::set_seed(seed); });
      REQUIRE(faults.size() == 2);
      for (const fl::fault& f : faults) {
        check_whole(f, 128);
        CHECK(f.count == 16 * 64);
      }
    });
  }
}

TEST_CASE("a whole grid that exits makes system-wide fences only for its records" *
          doctest::skip(!emulator::active())) {
  const auto fences_of = [](unsigned blocks, unsigned threads) {
    return in_own_process([&] {
      REQUIRE(run_all_fault(blocks, threads, fl::on_fault::exit_thread, [] {}).size() == 2);
      return emulator::last_launch_system_fences();
    });
  };
  CHECK(fences_of(1, 2) == 4);
  CHECK(fences_of(64, 256) == 4);
}

TEST_CASE("a writer killed at any instruction leaves a whole record or none" *
          doctest::skip(!emulator::active())) {
  const std::uint64_t instructions = in_own_process([] {
    run_all_fault(1, 4, fl::on_fault::exit_thread, [] {});
    return emulator::last_launch_instructions();
  });
  int with_record = 0;
  int without = 0;
  for (std::uint64_t n = 1; n < instructions; ++n) {
    CAPTURE(n);
    const bool has_record = in_own_process([&] {
      const auto faults = run_all_fault(1, 4, fl::on_fault::trap, [&] {
        emulator::set_seed(n);
        emulator::kill_after(n);
      });
      for (const fl::fault& f : faults) check_whole(f, 4);
      return !faults.empty();
    });
    ++(has_record ? with_record : without);
  }
  CHECK(with_record > 100);
  CHECK(without > 100);
}

TEST_CASE("a record outlives cudaDeviceReset") {
  for (const auto action : {fl::on_fault::trap, fl::on_fault::exit_thread}) {
    in_own_process([&] {
      run_all_fault(1, 1, action, [] {});
      cudaDeviceReset();
      REQUIRE(fl::faults().size() == 1);
      fl::init();
      REQUIRE(fl::faults().size() == 1);
      check_whole(fl::faults().front(), 1);
    });
  }
}

TEST_CASE("faults of two kinds at one line have a record each") {
  in_own_process([] {
    const device_buffer<float> buffer(8);
    const auto p = bound(buffer, "p");
    const auto faults = faults_of([&] {
      const auto store = [=] __device__ {
        fl::store(float2{}, p, threadIdx.x < 3 ? 1 : 8);  // faults
      };
      launch(store, {1, 8});
    });
    REQUIRE(faults.size() == 2);
    const bool misaligned_first = faults[0].kind == kind::misaligned;
    CHECK(expect(faults[misaligned_first ? 0 : 1], kind::misaligned, "p", {1}, {8}).count == 3);
    CHECK(expect(faults[misaligned_first ? 1 : 0], kind::out_of_bounds, "p", {8}, {8}).count == 5);
  });
}
