// Writes to stderr and to files, without ever ending the program. It avoids stdio, whose lock an
// aborting thread may hold.
#pragma once

#include <poll.h>
#include <pthread.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <string>
#include <string_view>

#include <faultline/detail/core/compiler.hpp>

namespace faultline::detail {

// write(), without the signal that it raises for a broken pipe or a file over its size limit.
FAULTLINE_COLD ssize_t write_without_signal(int fd, std::string_view text) {
  sigset_t signals;
  sigset_t mask_before;
  sigset_t pending_before;
  sigemptyset(&signals);
  sigaddset(&signals, SIGPIPE);
  sigaddset(&signals, SIGXFSZ);
  pthread_sigmask(SIG_BLOCK, &signals, &mask_before);
  sigpending(&pending_before);

  const ssize_t written = ::write(fd, text.data(), text.size());
  const int error = errno;

  // Discards the signal that a failed or partial write may have raised. A signal that was pending
  // before the write belongs to the program, and stays.
  for (const int signal : {SIGPIPE, SIGXFSZ}) {
    if (written == static_cast<ssize_t>(text.size()) || sigismember(&pending_before, signal) == 1) {
      continue;
    }
    const timespec no_wait{};
    sigemptyset(&signals);
    sigaddset(&signals, signal);
    sigtimedwait(&signals, nullptr, &no_wait);
  }
  pthread_sigmask(SIG_SETMASK, &mask_before, nullptr);
  errno = error;
  return written;
}

// Writes `text`, and removes from it what was written. Returns false, with errno set, if some is
// left. errno is EAGAIN if `fd` is non-blocking and has been full for `timeout_ms`.
FAULTLINE_COLD bool write_all(int fd, std::string_view& text, int timeout_ms = 0) {
  while (!text.empty()) {
    const ssize_t written = write_without_signal(fd, text);
    if (written >= 0) {
      text.remove_prefix(static_cast<std::size_t>(written));
    } else if (errno == EAGAIN) {
      pollfd room{fd, POLLOUT, 0};
      if (poll(&room, 1, timeout_ms) == 0) return errno = EAGAIN, false;
    } else if (errno != EINTR) {
      return false;
    }
  }
  return true;
}

// How long a write waits for room in a full, non-blocking stderr. It cannot wait for ever, since
// the reader may be waiting for this process to exit.
inline constexpr int stderr_timeout_ms = 5000;

// Prints a line that is not a fault's report, such as a warning.
FAULTLINE_COLD void print_notice(const std::string& text) {
  const std::string line = "faultline: " + text + '\n';
  std::string_view left = line;
  write_all(STDERR_FILENO, left, stderr_timeout_ms);
}

}  // namespace faultline::detail
