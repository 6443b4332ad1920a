// Finds the registered pages that a fork has made copy-on-write.
#include "runtime/forks.hpp"

#include <pthread.h>

#include <atomic>
#include <cstdlib>
#include <fstream>

namespace emulator {
namespace {

std::atomic<bool> has_forked = false;

// In smaps a mapping starts with its range, and ends with its flags: "sh" is shared, and "dc" is
// MADV_DONTFORK.
bool is_copied_on_write(const void* page) {
  const auto address = reinterpret_cast<u64>(page);
  std::ifstream mappings("/proc/self/smaps");
  bool holds_page = false;
  for (std::string line; std::getline(mappings, line);) {
    char* after = nullptr;
    const u64 first = std::strtoull(line.c_str(), &after, 16);
    if (*after == '-') {
      holds_page = first <= address && address < std::strtoull(after + 1, nullptr, 16);
    } else if (holds_page && line.rfind("VmFlags:", 0) == 0) {
      return line.find(" sh") == std::string::npos && line.find(" dc") == std::string::npos;
    }
  }
  return false;
}

}  // namespace

void watch_for_forks() {
  [[maybe_unused]] static const int once =
      pthread_atfork(nullptr, [] { has_forked = true; }, [] { has_forked = false; });
}

void notice_forks(global_memory& memory) {
  if (has_forked.exchange(false)) memory.part_from_host_pages(is_copied_on_write);
}

}  // namespace emulator
