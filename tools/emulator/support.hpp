// The vocabulary of the whole emulator: integers, settings, seeded choices and ways to give up.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <string>
#include <string_view>

#include "ptx/syntax.hpp"

namespace emulator {

using ptx::bit_cast;
using ptx::find_space;
using ptx::find_type;
using ptx::space;  // Every cluster is one block, so its shared memory is the block's.
using ptx::type;
using ptx::type_kind;
using ptx::unsupported;

using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using s8 = std::int8_t;
using s16 = std::int16_t;
using s32 = std::int32_t;
using s64 = std::int64_t;
using u128 = __uint128_t;
using s128 = __int128_t;

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
              "Registers are copied to memory as bytes.");

constexpr u64 never = UINT64_MAX;

// What undefined bytes hold: a huge negative float, a NaN half, and an index that is never valid.
constexpr u8 poison_byte = 0xFE;
constexpr u64 poison = 0x0101'0101'0101'0101U * poison_byte;

constexpr u64 low_bits(u32 count) { return count >= 64 ? ~u64{0} : (u64{1} << count) - 1; }

constexpr u64 round_up(u64 value, u64 multiple) {
  return (value + multiple - 1) / multiple * multiple;
}

std::string join(std::initializer_list<std::string_view> parts);
std::string decimal(u64 value);
std::string hexadecimal(u64 value);

void print_diagnostic(std::string_view message);

// Ends the process with status 70. It runs no handlers, so no test can take it for a CUDA error.
[[noreturn]] void stop(std::string_view message);

// For the functions that unknown_calls.cpp.in generates.
[[noreturn]] void stop_at_unknown_call(const char* name);

constexpr int most_devices = 16;

struct settings {
  u64 seed;
  bool verbose;
  bool counts;
  int devices;
  u64 stall_limit;  // 0 lets threads spin for ever.
  u64 pinned_limit;
  bool strict_shared_alignment;
  bool pageable_access;
  bool reuse_addresses;
  u32 architecture;  // The compute capability, as in 90.
};

// Read from the CUDA_EMULATOR_* variables on first use.
const settings& environment();

// SplitMix64, which gives the same schedule with every standard library.
class random_source {
 public:
  explicit random_source(u64 seed) : state_(seed) {}

  u32 below(u64 bound) {
    u64 z = state_ += 0x9E37'79B9'7F4A'7C15U;
    z = (z ^ (z >> 30)) * 0xBF58'476D'1CE4'E5B9U;
    z = (z ^ (z >> 27)) * 0x94D0'49BB'1331'11EBU;
    return static_cast<u32>((z >> 32) * bound >> 32);
  }

  // A value below 2^bits, with every order of magnitude about as likely as any other.
  u32 any_magnitude(u32 bits) { return below(u64{1} << below(bits + 1)); }

 private:
  u64 state_;
};

}  // namespace emulator
