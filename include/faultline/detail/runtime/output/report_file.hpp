// This process's file in FAULTLINE_REPORT_DIR, and the fields that tell processes apart.
#pragma once

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>
#include <ctime>

#include <faultline/detail/runtime/output/json_text.hpp>
#include <faultline/detail/runtime/output/stderr.hpp>

namespace faultline::detail {

// The value of an environment variable, which is empty if it is not set.
FAULTLINE_COLD std::string environment(const char* variable) {
  const char* value = std::getenv(variable);
  return value != nullptr ? value : "";
}

// The rank that torchrun, an MPI launcher or Slurm gave this process. The innermost launcher's
// variable is tried first, since a process also inherits those of the outer ones.
FAULTLINE_COLD std::optional<std::int64_t> process_rank() {
  constexpr std::size_t max_digits = 15;  // Any such number is exact in JSON.
  for (const char* variable :
       {"RANK", "OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK", "SLURM_PROCID"}) {
    const std::string text = environment(variable);
    const bool all_digits = text.find_first_not_of("0123456789") == std::string::npos;
    if (all_digits && !text.empty() && text.size() <= max_digits) {
      return std::strtoll(text.c_str(), nullptr, 10);
    }
  }
  return std::nullopt;
}

FAULTLINE_COLD void set_process_and_time(fault& f) {
  char text[256] = {};
  f.pid = getpid();
  f.process_rank = process_rank();
  if (gethostname(text, sizeof text - 1) == 0) f.hostname = text;

  timespec now{};
  std::tm utc{};
  clock_gettime(CLOCK_REALTIME, &now);
  const std::size_t length =
      std::strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%S", gmtime_r(&now.tv_sec, &utc));
  std::snprintf(text + length, sizeof text - length, ".%03ldZ", now.tv_nsec / 1000000);
  f.time = text;
}

// Appends a record to this process's file, whole or not at all. Returns what went wrong, or "".
FAULTLINE_COLD std::string append_record(const std::string& folder, const fault& f,
                                         const std::string& report) {
  std::string host = f.hostname;
  for (char& c : host) c = c == '/' ? '_' : c;
  const std::string path = folder + "/faultline-" + host + '-' + std::to_string(f.pid) + ".jsonl";
  for (auto end = path.find('/', 1); end != std::string::npos; end = path.find('/', end + 1)) {
    mkdir(path.substr(0, end).c_str(), 0777);  // If a failure matters, open() reports it.
  }

  const int fd = open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
  const off_t length_before = fd < 0 ? 0 : lseek(fd, 0, SEEK_END);
  std::string failure;
  const std::string line = json_object(f, report) + '\n';
  std::string_view left = line;
  if (fd < 0 || !write_all(fd, left)) {
    const char* reason = std::strerror(errno);
    failure = "cannot write " + escape(keep_tail(path, 512)) + ": " + reason;
    if (fd >= 0) [[maybe_unused]]
      const int ignored = ftruncate(fd, length_before);
  }
  if (fd >= 0) close(fd);
  return failure;
}

}  // namespace faultline::detail
