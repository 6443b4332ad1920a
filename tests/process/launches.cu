// Scenarios with checked launches: crashes, threads and devices.
#undef NDEBUG  // One kernel fails an assert.
#include <unistd.h>

#include <cassert>
#include <thread>
#include <tuple>

#include "launch_without_cuda.cuh"
#include "process/kernels.cuh"
#include "support/streams.cuh"

namespace {

__global__ void wild(fl::tensor<int, 2> /*table*/, fl::ptr<int> /*none*/, int* raw) { *raw = 1; }

__global__ void asserts(int value) { assert(value == 0); }

__global__ void fill(fl::ptr<int> out, int count) {
  if (static_cast<int>(threadIdx.x) < count) out[threadIdx.x] = 1;
}

template <class... Pointer>
__global__ void wild_with_many(Pointer... pointers) {
  ((*pointers = 1), ...);
}

int* const bad_address = reinterpret_cast<int*>(64);

void crash_on(cudaStream_t stream) {
  const fl::tensor<int, 2> table(four_ints("table"), {2, 2});
  fl::launch(wild, dim3(3, 2), 32, 16, stream)(table, nullptr, bad_address);  // crashes
}

void launch_with(const std::string& name, cudaStream_t stream = nullptr) {
  fl::launch(write_at, 1, 1, 0, stream)(four_ints(name), 0);  // earlier
}

void end_as(const std::string& ending) {
  if (ending == "checks") print_error([] { fl::check(cudaDeviceSynchronize()); });
  cudaDeviceSynchronize();
  if (ending == "aborts") std::abort();
  if (ending == "throws") throw std::runtime_error("its own error");
  if (ending == "resets") cudaDeviceReset();
  if (ending == "hangs") pause();
  if (ending == "launches_again") fl::launch(asserts, 1, 1)(0), _exit(0);
}

template <class Function>
void on_threads(int count, Function function) {
  std::vector<std::thread> threads;
  threads.reserve(count);
  for (int n = 0; n < count; ++n) threads.emplace_back(function, n);
  for (std::thread& thread : threads) thread.join();
}

}  // namespace

SCENARIO(crashes) {
  for (const char* name : {"a", "b", "c", "d", "e"}) launch_with(name);
  crash_on(nullptr);
  end_as(given.at(0));
}

SCENARIO(crashes_in_a_plain_launch) {
  const test_stream stream;
  launch_with("a");
  cudaDeviceSynchronize();
  launch_with("b", stream);
  cudaDeviceSynchronize();
  wild<<<1, 1>>>({}, nullptr, bad_address);
  end_as(given.at(0));
}

SCENARIO(crashes_with_no_checked_launch) {
  fl::init();
  wild<<<1, 1>>>({}, nullptr, bad_address);
  end_as("checks");
}

SCENARIO(traps_in_a_check) {
  fl::launch(write_at, 1, 1)(four_ints("x"), 4);  // traps
  end_as(given.at(0));
}

SCENARIO(fails_an_assert) {
  fl::launch(asserts, 1, 1)(1);
  end_as("checks");
}

SCENARIO(crashes_with_many_arguments) {
  const auto launch = [](auto... p) { fl::launch(wild_with_many<decltype(p)...>, 1, 1)(p...); };
  std::apply(launch, std::array<int*, 30>{});
  end_as("checks");
}

// One stream is far behind the host, and the other has run many launches since that one began.
SCENARIO(crashes_beside_a_running_launch) {
  const test_stream busy;
  const auto x = four_ints("x");
  const auto queued = four_ints("queued");
  const fl::tensor<int, 2> table(four_ints("table"), {2, 2});
  fl::launch(wild, 1, 1, 0, busy)(table, nullptr, fl::unchecked(x));
  fl::launch(write_at, 1, 1, 0, busy)(x, 0);
  const running_launch slow(four_ints("slow"));
  for (int n = 0; n < 200; ++n) fl::launch(write_at, 1, 1, 0, slow.stream())(queued, 0);
  for (int n = 0; n < 200; ++n) fl::launch(write_at, 1, 1, 0, busy)(x, 0);
  fl::launch(wild, 1, 1, 0, busy)(table, nullptr, bad_address);
  print_error([&] { fl::check(cudaStreamSynchronize(busy)); });
}

SCENARIO(runs_long) {
  const running_launch slow(four_ints("slow"));
  const captured beside([](cudaStream_t) { usleep(400000); });
  print("the capture is valid");
  if (given.at(0) == "exits") std::exit(0);
}

SCENARIO(replays_a_graph_whose_memory_was_freed) {
  int* data = nullptr;
  cudaMalloc(&data, 4 << 20);
  const auto kept = four_ints("kept");
  const captured graph([&](cudaStream_t stream) {
    fl::launch(write_at, 1, 1, 0, stream)(kept, 0);
    fl::launch(write_at, 1, 1, 0, stream)(fl::bind(data, 4, "workspace"), 0);  // crashes
  });
  graph.replay();
  for (int n = 0; n < 200; ++n) fl::launch(write_at, 1, 1)(kept, 0);
  cudaFree(data);
  graph.replay();
  end_as("checks");
}

// A refusal is thrown and not printed, so this prints it.
SCENARIO(kinds_of_launch) {
  const auto x = four_ints("x");
  for (const int count : {4, 5}) {
    try {
      fl::launch(write_at, count == 4 ? 0 : 1, 1)(fl::bind(fl::unchecked(x), count, "long"), 0);
    } catch (const fl::error& e) {
      std::fprintf(stderr, "%s\n", e.what());
    }
  }
  fl::launch(write_at, 1, 1)(x, 4);
  fl::launch(fill, 1, 4)(fl::writes_all(x), 1);
  crash_on(nullptr);
  end_as("returns");
}

SCENARIO(marks_outputs_that_cannot_be_checked) {
  const auto x = four_ints("x");
  const auto byte = fl::limit(fl::cast<char>(four_ints("byte")), 1);
  for (int n = 0; n < 3; ++n) {
    fl::launch(wild, 1, 1)({x, {2, 2}}, fl::writes_all(x), fl::unchecked(four_ints("")));
    fl::launch(wild, 1, 1)({}, fl::writes_all(x), fl::unchecked(x));
    fl::launch(wild_with_many<fl::ptr<char>>, 1, 1)(fl::writes_all(byte));
    fill<<<1, 1>>>(fl::writes_all(x), 1);
  }
  end_as("checks");
}

SCENARIO(launches_with_memory_elsewhere) {
  const auto on_first = four_ints("x");
  std::vector<int> pageable(4);
  cudaSetDevice(1);
  print_error([&] { fl::launch(fill, 1, 1)(fl::bind(pageable.data(), 4, "pageable"), 0); });
  print_error([&] { fl::launch(write_at, 1, 1)(on_first, 0); });
  fl::check(cudaDeviceEnablePeerAccess(0, 0));
  print_error([&] { fl::launch(fill, 1, 4)(fl::writes_all(on_first), 4); });
  end_as("checks");
}

SCENARIO(launches_with_freed_memory) {
  const auto x = four_ints("x");
  cudaFree(fl::unchecked(x));
  print_error([&] { fl::launch(write_at, 1, 1)(x, 0); });
}

SCENARIO(counts_the_kernels_of_a_launch) {
  const auto x = four_ints("x");
  const test_stream stream;
  cudaGraph_t graph = nullptr;
  std::size_t nodes = 0;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  fl::launch(fill, 1, 4, 0, stream)(fl::writes_all(x), 4);
  cudaStreamEndCapture(stream, &graph);
  cudaGraphGetNodes(graph, nullptr, &nodes);
  print(std::to_string(nodes));
  print_error([&] { fl::launch(fill, 0, 4)(x, 4); });
  fl::launch(write_at, 1, 1)(x, 4);
  end_as("returns");
}

SCENARIO(captures_faults) {
  const auto x = four_ints("x");
  const auto faults = fl::capture_faults([&] {
    fl::launch(write_at, 1, 1)(x, 4);
    cudaDeviceSynchronize();
    usleep(200000);  // The watcher wakes several times.
    fl::limit(x, 5);
  });
  print(std::to_string(faults.size()));
  if (given.at(0) == "traps") fl::launch(write_at, 1, 1)(x, 5);
  if (given.at(0) == "crashes") {
    print_error([&] { fl::capture_faults([&] { write_at<<<1, 1>>>(x, 6), crash_on(nullptr); }); });
  }
  print(cudaDeviceSynchronize() == cudaSuccess ? "alive" : "dead");
}

SCENARIO(launches_with_no_driver) {
  fl::launch(fill, 1, 1)(fl::writes_all(fl::bind(bad_address, 4, "x")), 1);
  print(cudaGetErrorName(cudaGetLastError()));
}

SCENARIO(launches_after_a_reset) {
  launch_with("before");
  launch_with("before");
  cudaDeviceReset();
  crash_on(nullptr);
  end_as("checks");
}

// Each thread has two streams. It overruns once and leaves an output once, among clean launches.
SCENARIO(launches_from_many_threads) {
  int devices = 0;
  cudaGetDeviceCount(&devices);
  on_threads(8, [&](int thread) {
    cudaSetDevice(thread % devices);
    const test_stream streams[2];
    const auto clean = four_ints("clean");
    const auto x = four_ints("x" + std::to_string(thread));
    for (int n = 0; n < 100; ++n) {
      fl::launch(write_at, 1, 1, 0, streams[0])(x, n == 50 && thread % 2 == 0 ? 4 : 0);  // even
      fl::launch(write_at, 1, 1, 0, streams[0])(x, n == 50 && thread % 2 == 1 ? 4 : 0);  // odd
      fl::launch(fill, 1, 4, 0, streams[1])(fl::writes_all(clean), 4);
      if (n % 10 == 0) fl::faults();
    }
    fl::launch(fill, 1, 4, 0, streams[0])(fl::writes_all(x), thread % 4);  // leaves
    for (const test_stream& stream : streams) cudaStreamSynchronize(stream);
  });
}

#if FAULTLINE_ANY_CHECK
// It prints the kernels that were asked for, and how much memory has grown after the first tenth.
SCENARIO(launches_many_times) {
  const bool is_real = given.at(0) == "real";
  const long count = std::stol(given.at(1));
  const auto x = four_ints("x");
  long before = 0;
  for (long n = 0; n < count; ++n) {
    if (n == count / 10) before = resident_kib();
    if (is_real) {
      fl::launch(fill, 1, 4)(fl::writes_all(x), 4);
    } else {  // Each is on a new stream.
      bench::launch<fl::ptr<int>>(reinterpret_cast<cudaStream_t>(n))(x);
    }
  }
  fl::check(cudaDeviceSynchronize());
  print(std::to_string(bench::kernels_not_launched));
  print(std::to_string(resident_kib() - before));
}
#endif
