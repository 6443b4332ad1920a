// Scenarios about setting up the channel: when that happens, and what may come between.
#include <cuda.h>
#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <fstream>
#include <thread>

#include "process/heap_use.hpp"
#include "process/kernels.cuh"
#include "process/scenario.hpp"

namespace {

using overrun_function = int(const char* name);

overrun_function* load_plugin(const std::string& path) {
  return reinterpret_cast<overrun_function*>(
      dlsym(dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL), "overrun_elsewhere"));
}

void bind_host_memory() {
  int on_host[4] = {};
  fl::bind(on_host, 4, "on the host")[0] = 1;
  fl::view(on_host, "array")[1] = 1;
}

bool has_context(int device) {
  void* driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  auto* const get_state = reinterpret_cast<decltype(&cuDevicePrimaryCtxGetState)>(
      dlsym(driver, "cuDevicePrimaryCtxGetState"));
  unsigned flags = 0;
  int active = 0;
  return get_state(device, &flags, &active) == CUDA_SUCCESS && active != 0;
}

void check_and_print() {
  print_error([] { fl::check(cudaDeviceSynchronize()); });
}

// Faults at `index`, and prints the index that the record has. Run it with exit_thread.
void print_index_of_fault(int index) {
  write_at<<<1, 1>>>(four_ints("x"), index);
  cudaDeviceSynchronize();
  for (const fl::fault& f : fl::faults()) print(std::to_string(f.index.at(0)));
  fl::clear_faults();
}

long mapped_kib() {
  long pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  return pages * sysconf(_SC_PAGESIZE) / 1024;
}

// flags[0] tells the host that it runs, and flags[1] lets it end.
__global__ void wait_for_host(volatile int* flags) {
  flags[0] = 1;
  __threadfence_system();
  while (flags[1] == 0) __nanosleep(1000);
}

__global__ void do_nothing() {}

}  // namespace

SCENARIO(binds_host_memory_and_forks) {
  bind_host_memory();
  print_error([] { fl::bind(static_cast<int*>(nullptr), 4, "absent")[0] = 1; });
  if (fork() == 0) {
    overrun("x");
    cudaDeviceSynchronize();
    std::exit(static_cast<int>(fl::faults().size()));
  }
  int status = 0;
  wait(&status);
  print("the worker saw " + std::to_string(WEXITSTATUS(status)));
}

// Prints which of the two devices have a context, after each step.
SCENARIO(binds_host_memory_beside_another_device) {
  const auto print_contexts = [] {
    print(std::to_string(int{has_context(0)}) + std::to_string(int{has_context(1)}));
  };
  int count = 0;
  cudaGetDeviceCount(&count);
  bind_host_memory();
  print_contexts();
  cudaSetDevice(1);
  four_ints("x");
  std::thread(bind_host_memory).join();
  print_contexts();
}

SCENARIO(binds_on_a_thread_that_has_made_no_call) {
  int* data = nullptr;
  cudaMalloc(&data, 4 * sizeof(int));
  fl::ptr<int> p{};
  std::thread([&] { p = fl::bind(data, 4, "x"); }).join();
  write_at<<<1, 1>>>(p, 4);
  check_and_print();
}

// Every child must be able to bind, whatever the other thread was doing at the fork.
SCENARIO(forks_while_another_thread_binds) {
  std::atomic<bool> done{false};
  bind_host_memory();
  std::thread other([&] {
    while (!done) bind_host_memory();
  });
  int ended_well = 0;
  for (int n = 0; n < 50; ++n) {
    if (fork() == 0) alarm(20), bind_host_memory(), _exit(0);
    int status = 0;
    wait(&status);
    if (status != 0) break;
    ++ended_well;
  }
  done = true;
  other.join();
  print(std::to_string(ended_well));
}

SCENARIO(faults_after_a_fork) {
  const auto p = four_ints("x");
  int pipe_ends[2] = {};
  if (pipe(pipe_ends) != 0) return;
  // The child lives on, so that the parent's pages stay shared with it.
  if (fork() == 0) close(pipe_ends[1]), _exit(static_cast<int>(read(pipe_ends[0], pipe_ends, 1)));
  fl::set_on_fault(fl::on_fault::exit_thread);  // It writes to the mailbox.
  write_at<<<1, 1>>>(p, 4);
  check_and_print();
  close(pipe_ends[1]);
  wait(nullptr);
}

// The first bindings find no memory left to pin. With an argument, there is some again later.
SCENARIO(cannot_pin_at_first) {
  void* everything = nullptr;
  cudaMallocHost(&everything, std::stoul(std::getenv("CUDA_EMULATOR_PINNED_LIMIT")));
  const auto p = four_ints("first");
  const long before = mapped_kib();
  for (int n = 0; n < 100; ++n) fl::bind(fl::unchecked(p), 4, "again");
  print(mapped_kib() - before < 8192 ? "small" : "grew");
  if (!given.empty()) cudaFreeHost(everything);
  overrun("x");
  check_and_print();
}

SCENARIO(resets_and_binds) {
  print_index_of_fault(4);
  const long before = mapped_kib();
  for (int index = 5; index < 45; ++index) {
    cudaDeviceReset();
    if (!given.empty()) fl::init();
    print_index_of_fault(index);
  }
  print(mapped_kib() - before < 8192 ? "small" : "grew");
}

// This program has one CUDA file. It is loaded first, so that CUDA's memory for it is not counted.
SCENARIO(uses_the_host_calls) {
  cudaFuncAttributes attributes{};
  cudaFuncGetAttributes(&attributes, write_at);
  print(std::to_string(heap_kept_by_host_calls()));
}

SCENARIO(calls_init_again) {
  print_index_of_fault(4);
  fl::init();
  print_index_of_fault(5);
}

SCENARIO(resets_and_loads_a_plugin) {
  four_ints("first");
  cudaDeviceReset();
  load_plugin(given.at(0))("x");
  check_and_print();
}

SCENARIO(resets_and_binds_nothing) {
  const auto absent = (cudaFree(nullptr), fl::bind(static_cast<int*>(nullptr), 4, "x"));
  cudaDeviceReset();
  write_at<<<1, 1>>>(absent, 0);
  check_and_print();
}

SCENARIO(loads_a_plugin_for_another_gpu) {
  load_plugin(given.at(0));
  write_at<<<1, 1>>>(four_ints("x"), 0);
  check_and_print();
  void* no_pointer = nullptr;
  wait_for_host<<<1, 1>>>(static_cast<int*>(no_pointer));
  check_and_print();
}

// One thread's binding has a new plugin to connect, and so waits for a kernel. That kernel ends
// only once another thread's binding has returned.
SCENARIO(binds_while_another_thread_connects) {
  int* flags = nullptr;
  cudaHostAlloc(&flags, 2 * sizeof(int), cudaHostAllocMapped);
  flags[0] = flags[1] = 0;
  int* const data = fl::unchecked(four_ints("first"));
  overrun_function* const overrun_in_plugin = load_plugin(given.at(0));

  std::thread launcher([&] {
    cudaStream_t stream = nullptr;
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    wait_for_host<<<1, 1, 0, stream>>>(flags);
  });
  while (__atomic_load_n(flags, __ATOMIC_ACQUIRE) == 0) std::this_thread::yield();

  // Whichever of these is first does the connecting.
  const auto bind_and_release = [&] {
    fl::bind(data, 4, "second");
    __atomic_store_n(flags + 1, 1, __ATOMIC_RELEASE);
  };
  std::thread other(bind_and_release);
  bind_and_release();
  other.join();
  launcher.join();
  print("the plugin sees " + std::to_string(overrun_in_plugin("x")));
}

// Another thread checks a launch on a stream of its own, or else the legacy stream.
SCENARIO(checks_a_launch_beside_a_capture) {
  cudaStream_t captured = nullptr;
  cudaStream_t own = nullptr;
  cudaGraph_t graph = nullptr;
  cudaStreamCreateWithFlags(&captured, given.at(0) == "blocking" ? 0 : cudaStreamNonBlocking);
  cudaStreamCreateWithFlags(&own, cudaStreamNonBlocking);
  do_nothing<<<1, 1, 0, own>>>();
  cudaDeviceSynchronize();

  cudaStreamBeginCapture(captured, cudaStreamCaptureModeGlobal);
  std::thread([&] {
    do_nothing<<<1, 1, 0, own>>>();
    print_error([&] { fl::check_launch(given.at(1) == "own" ? own : nullptr); });
    cudaStreamCaptureMode mode = cudaStreamCaptureModeGlobal;
    cudaThreadExchangeStreamCaptureMode(&mode);
    print(mode == cudaStreamCaptureModeGlobal ? "same mode" : "another mode");
    print(cudaGetErrorName(cudaGetLastError()));
  }).join();
  if (cudaStreamEndCapture(captured, &graph) == cudaSuccess) print("the capture is valid");
}

// A fault on the host, in a view of memory of the given kind.
SCENARIO(refuses_a_subview) {
  int pageable[4] = {};
  int* data = pageable;
  if (given.at(0) == "device") cudaMalloc(&data, sizeof pageable);
  if (given.at(0) == "managed") cudaMallocManaged(&data, sizeof pageable);
  if (given.at(0) == "pinned") cudaMallocHost(&data, sizeof pageable);
  print_error([&] { fl::tensor<int, 2>(data, {2, 2}, "x").subview(0, 1, 2); });
  print_error([&] { fl::limit(fl::bind(data, 4, "p"), 5); });
}
