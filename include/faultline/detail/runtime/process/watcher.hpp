// A thread that publishes faults while the program is busy, hung or aborting.
#pragma once

#include <pthread.h>
#include <semaphore.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <ctime>

#include <faultline/detail/runtime/channel/fault_log.hpp>

namespace faultline::detail {

class fault_watcher {
 public:
  explicit fault_watcher(fault_log& faults) : faults_(faults) { sem_init(&wake_, 0, 0); }

  // The thread blocks every signal, so that none meant for the program lands on it.
  bool start() {
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t thread{};
    const auto body = [](void* self) -> void* {
      static_cast<fault_watcher*>(self)->run();
      return nullptr;
    };
    const bool started = pthread_create(&thread, nullptr, body, this) == 0;
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
    if (started) pthread_detach(thread);
    pid_ = started ? getpid() : 0;
    return started;
  }

  // Asks the watcher to publish everything now, and waits for that. It is async-signal-safe,
  // because the formatting happens on the watcher's thread. The wait has a time limit, in case the
  // interrupted thread holds a mutex that the watcher needs.
  void flush_from_signal() {
    if (pid_ != getpid()) return;
    const unsigned request = ++requested_;
    sem_post(&wake_);
    const timespec millisecond{0, 1000000};
    for (int waited = 0; waited < stderr_timeout_ms + 1000 && served_ < request; ++waited) {
      nanosleep(&millisecond, nullptr);
    }
  }

  // The number of threads in fl::check_launch. While there is one, the watcher delays a report, so
  // that it can gain that call's line.
  std::atomic<int> launch_checks{0};

 private:
  static constexpr long period_ns = 50000000;
  static constexpr int max_periods = 20;  // The longest wait for the counts to stop rising.

  // Whether only the watcher keeps the process alive: main has called pthread_exit, and every other
  // thread has ended. /proc/self/exe cannot be read once the main thread has ended. /proc/self/task
  // has two links, plus one for each thread, and an ended main thread still counts.
  static bool is_last_thread() {
    struct stat tasks{};
    char path = 0;
    return readlink("/proc/self/exe", &path, 1) < 0 && errno == ENOENT &&
           stat("/proc/self/task", &tasks) == 0 && tasks.st_nlink == 2 + 2;
  }

  FAULTLINE_COLD void run() {
    uint64_t before = 0;
    for (int waited = 0; !is_last_thread();) {
      sleep();
      const unsigned request = requested_;
      const uint64_t pending = faults_.unpublished_count();
      const bool settled = pending == std::exchange(before, pending) && launch_checks == 0;
      launch_observer* const launches = faults_.launches;
      waited = pending == 0 ? 0 : waited + 1;
      if (request != served_ || (pending != 0 && (settled || waited > max_periods))) {
        faults_.flush(/*is_last_chance=*/request != served_);
        if (launches != nullptr && request != served_)
          launches->check_all_devices(/*is_exiting=*/false);
        served_ = request;
        waited = 0;
      } else if (launches != nullptr && pending == 0) {
        // This may block in the driver, so it runs only when no fault is waiting.
        launches->check_stuck_launches();
      }
    }
    faults_.flush();
    pid_ = 0;
  }

  void sleep() {
    timespec until{};
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_sec += (until.tv_nsec + period_ns) / 1000000000;
    until.tv_nsec = (until.tv_nsec + period_ns) % 1000000000;
    sem_timedwait(&wake_, &until);
  }

  fault_log& faults_;
  sem_t wake_{};
  std::atomic<pid_t> pid_{0};
  std::atomic<unsigned> requested_{0};
  std::atomic<unsigned> served_{0};
};

}  // namespace faultline::detail
