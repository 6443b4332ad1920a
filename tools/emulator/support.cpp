// Messages, and the settings that the environment gives.
#include "support.hpp"

#include <cerrno>
#include <cinttypes>
#include <cstdio>
#include <cstdlib>

namespace emulator {
namespace {

u64 setting(const char* name, u64 fallback, u64 least, u64 most) {
  const char* text = std::getenv(name);
  if (!text || !*text) return fallback;
  char* end = nullptr;
  errno = 0;
  const u64 value = std::strtoull(text, &end, 10);
  if (*end || errno || *text == '-' || value < least || value > most) {
    stop(join({name, " is \"", text, "\": expected a whole number from ", decimal(least), " to ",
               decimal(most)}));
  }
  return value;
}

}  // namespace

std::string join(std::initializer_list<std::string_view> parts) {
  std::string text;
  for (const std::string_view part : parts) text += part;
  return text;
}

std::string decimal(u64 value) { return std::to_string(value); }

std::string hexadecimal(u64 value) {
  char text[20];
  std::snprintf(text, sizeof text, "0x%" PRIx64, value);
  return text;
}

void print_diagnostic(std::string_view message) {
  std::fputs(join({"cuda emulator: ", message, "\n"}).c_str(), stderr);
}

void stop(std::string_view message) {
  std::fflush(stdout);
  print_diagnostic(message);
  std::_Exit(70);
}

void stop_at_unknown_call(const char* name) { stop(join({"unknown call ", name})); }

const settings& environment() {
  static const settings values{
      setting("CUDA_EMULATOR_SEED", 0, 0, UINT64_MAX),
      setting("CUDA_EMULATOR_VERBOSE", 0, 0, 1) == 1,
      setting("CUDA_EMULATOR_COUNTS", 0, 0, 1) == 1,
      static_cast<int>(setting("CUDA_EMULATOR_DEVICES", 1, 0, most_devices)),
      setting("CUDA_EMULATOR_STALL_LIMIT", u64{1} << 28, 0, UINT64_MAX),
      setting("CUDA_EMULATOR_PINNED_LIMIT", UINT64_MAX, 0, UINT64_MAX),
      setting("CUDA_EMULATOR_STRICT_SHARED_ALIGNMENT", 0, 0, 1) == 1,
      setting("CUDA_EMULATOR_PAGEABLE_ACCESS", 0, 0, 1) == 1,
      setting("CUDA_EMULATOR_REUSE_ADDRESSES", 0, 0, 1) == 1,
      static_cast<u32>(setting("CUDA_EMULATOR_ARCHITECTURE", 90, 75, 129)),
  };
  return values;
}

}  // namespace emulator
