// Scenarios in which a kernel faults and the program ends somehow, mostly with no reporting code.
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <filesystem>
#include <thread>

#include "process/heap_use.hpp"
#include "process/kernels.cuh"
#include "process/scenario.hpp"

namespace {

void fault_and_wait() {
  overrun("x");
  cudaDeviceSynchronize();
}

__global__ void write_raw(int* p) { *p = 1; }

__global__ void overrun_array(int index) {
  __shared__ fl::array<int, 4> storage;
  fl::view(storage, "tile")[index] = 1;
}

// Its destructor launches with a pointer that was bound earlier, so it calls nothing of the
// library.
struct faulting_at_the_end {
  fl::ptr<int> p{};

  ~faulting_at_the_end() {
    if (!p) return;
    write_at<<<1, 1>>>(p, 4);
    cudaDeviceSynchronize();
  }
} global_object;

}  // namespace

SCENARIO(returns) { fault_and_wait(); }
SCENARIO(exits) { fault_and_wait(), std::exit(5); }
SCENARIO(exits_quickly) { fault_and_wait(), std::quick_exit(6); }
SCENARIO(throws) { fault_and_wait(), throw std::logic_error("unrelated"); }
SCENARIO(leaves_error_uncaught) { overrun("x"), fl::check(cudaDeviceSynchronize()); }
SCENARIO(is_aborted) { fault_and_wait(), std::thread(std::abort).join(); }
SCENARIO(is_told_to_end) { fault_and_wait(), raise(SIGTERM); }
SCENARIO(hangs) { overrun("x"), std::this_thread::sleep_for(std::chrono::minutes(5)); }
SCENARIO(resets) { fault_and_wait(), cudaDeviceReset(); }
SCENARIO(destroys_a_global) { global_object.p = four_ints("x"); }

SCENARIO(destroys_a_local_static) {
  cudaFree(nullptr);
  static faulting_at_the_end object;
  object.p = four_ints("x");
}

SCENARIO(runs_an_earlier_atexit_handler) {
  cudaFree(nullptr);
  std::atexit(fault_and_wait);
  four_ints("first");
}

SCENARIO(ends_its_main_thread) { fault_and_wait(), pthread_exit(nullptr); }

SCENARIO(aborts_after_its_main_thread_has_ended) {
  std::thread([p = four_ints("x")] {
    std::this_thread::sleep_for(std::chrono::milliseconds(300));
    write_at<<<1, 1>>>(p, 4);
    cudaDeviceSynchronize();
    std::abort();
  }).detach();
  pthread_exit(nullptr);
}

// A signal that the program has blocked, and has yet to take, must outlast the library's write.
SCENARIO(has_a_signal_pending) {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  if (!given.empty()) raise(SIGPIPE);
  fault_and_wait();
  fl::faults();
  sigpending(&signals);
  print(sigismember(&signals, SIGPIPE) == 1 ? "pending" : "not pending");
}

#if FAULTLINE_ANY_CHECK
// The process ends on a thread that is repeating a binding, just after a kernel has faulted.
SCENARIO(is_signalled_while_binding) {
  std::signal(SIGTERM, [](int) { std::exit(9); });  // NOLINT(bugprone-signal-handler)
  const fl::ptr<int> p = four_ints("x");
  std::atomic<bool> is_binding{false};
  std::thread binder([&] {
    for (;; is_binding = true) {
      fl::detail::runtime::register_host_binding("repeated", fl::detail::site::here(), nullptr);
    }
  });
  while (!is_binding) std::this_thread::yield();
  write_at<<<1, 1>>>(p, 4);
  cudaDeviceSynchronize();
  pthread_kill(binder.native_handle(), given.at(0) == "abort" ? SIGABRT : SIGTERM);
  binder.join();
}
#endif

// Run with exit_thread, which lets the second kernel run.
SCENARIO(dies_afterwards) {
  overrun("x");
  write_raw<<<1, 1>>>(nullptr);
  cudaDeviceSynchronize();
}

SCENARIO(forks) {
  fault_and_wait();
  if (fork() == 0) std::exit(static_cast<int>(fl::faults().size()));
  int status = 0;
  wait(&status);
  print("child " + std::to_string(status));
}

SCENARIO(has_handlers) {
  std::signal(SIGABRT, [](int) { _exit(static_cast<int>(write(STDOUT_FILENO, "signal\n", 7))); });
  std::set_terminate([] { print("terminate"), std::abort(); });
  fault_and_wait();
  throw std::logic_error("unrelated");
}

SCENARIO(ignores_a_request_to_end) {
  std::signal(SIGTERM, SIG_IGN);
  fault_and_wait();
  raise(SIGTERM);
}

// Its handler calls the one that it has replaced, and then lets the program go on.
SCENARIO(passes_on_a_request_to_end) {
  fault_and_wait();
  static sighandler_t earlier = nullptr;
  earlier = std::signal(SIGTERM, [](int signal) {
    if (earlier != SIG_DFL) earlier(signal);  // NOLINT(bugprone-signal-handler)
  });
  raise(SIGTERM);
}

SCENARIO(checks) {
  overrun("x"), print_error([] { fl::check(cudaDeviceSynchronize()); });
}

SCENARIO(checks_and_waits) {
  fault_and_wait();
  fl::faults();
  print("checked");
  std::this_thread::sleep_for(std::chrono::minutes(1));
  _exit(0);
}

SCENARIO(checks_launch) {
  overrun("x");
  print_error([] { fl::check_launch(); });  // the launch site
}

SCENARIO(launches_badly) {
  write_at<<<1, 2000>>>(four_ints("x"), 0);
  print_error([] { fl::check_launch(); });
}

SCENARIO(faults_unchecked) {
  fl::init();
  write_raw<<<1, 1>>>(nullptr);
  print_error([] { fl::check(cudaDeviceSynchronize()); });
}

SCENARIO(crashes_at_a_launch_check) {
  fl::init();
  write_raw<<<1, 1>>>(nullptr);
  print_error([] { fl::check_launch(); });
}

SCENARIO(crashes_without_channel) {
  write_raw<<<1, 1>>>(nullptr);
  print_error([] { fl::check_launch(); });
}

SCENARIO(faults_and_then_crashes) {
  overrun("x");
  write_raw<<<1, 1>>>(nullptr);
  print_error([] { fl::check(cudaDeviceSynchronize()); });
}

SCENARIO(is_given_status) {
  print_error([&] { fl::check(static_cast<cudaError_t>(std::stoi(given.at(0)))); });
}

SCENARIO(binds_with_an_error_pending) {
  write_raw<<<1, 2000>>>(nullptr);
  const cudaError_t pending = cudaPeekAtLastError();
  fl::bind(static_cast<int*>(nullptr), 0, "x");
  print(pending != cudaSuccess && cudaGetLastError() == pending ? "still pending" : "eaten");
}

SCENARIO(binds_nothing) {
  if (!given.empty()) fl::init();
  overrun_array<<<4, 64>>>(4);
  print(cudaDeviceSynchronize() == cudaSuccess ? "ran on" : "stopped");
}

SCENARIO(recovers) {
  const auto p = four_ints("x");
  for (int round = 0; round < 100; ++round) {
    write_at<<<2, 16>>>(p, 4 + round);
    cudaDeviceSynchronize();
    const std::vector<fl::fault> faults = fl::faults();
    if (faults.size() != 1 || faults[0].index[0] != 4 + round || faults[0].count != 32) return;
    fl::clear_faults();
  }
  write_at<<<1, 1>>>(p, 3);
  int value = 0;
  fl::check(cudaMemcpy(&value, fl::unchecked(p + 3), sizeof value, cudaMemcpyDeviceToHost));
  print("wrote " + std::to_string(value));
}

SCENARIO(uses_the_host_calls) { print(std::to_string(heap_kept_by_host_calls())); }

// Prints whether the library has added a thread and hooks to a correct program.
SCENARIO(is_correct) {
  cudaFree(nullptr);
  const auto threads = [] {
    return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
  };
  std::thread([] {}).join();  // A sanitizer may start a thread of its own with the first.
  const auto threads_before = threads();
  const auto terminate_before = std::get_terminate();
  write_at<<<1, 1>>>(four_ints("x"), 0);
  fl::check(cudaDeviceSynchronize());
  const bool hooked =
      std::signal(SIGABRT, SIG_DFL) != SIG_DFL || std::get_terminate() != terminate_before;
  print(std::string(threads() > threads_before ? "thread" : "no thread") +
        (hooked ? ", hooks" : ", no hooks"));
}
