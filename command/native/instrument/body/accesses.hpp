// Finds the bytes that each memory instruction touches.
#pragma once

#include <optional>

#include "function.hpp"

namespace faultline_run {

// What must hold for an access to be made, besides its instruction's guard.
struct access_condition {
  enum class kind : std::uint8_t { always, is_not_zero, is_false, lane_is_below };

  kind what = kind::always;
  value subject;
};

struct access {
  ptx::space space = ptx::space::generic;
  value base;              // Its number is 0: the offset is in `bytes`.
  described_access bytes;  // From the base.
  // If this is a 32-bit register, it times `size_scale` is added to the end of the bytes.
  value size;
  std::int64_t size_scale = 1;
  access_condition condition;
};

inline object_kind memory_of(const access& made) {
  if (made.space == ptx::space::shared) return object_kind::shared;
  return made.space == ptx::space::local ? object_kind::frame : object_kind::global;
}

inline int address_bits(const function& f, const access& made) {
  if (f.bits_of(made.base) != 0) return f.bits_of(made.base);
  return made.space == ptx::space::shared ? 32 : 64;
}

// Whether its address can be compared with a buffer's as it is.
inline bool has_global_address(const function& f, const access& made) {
  const bool is_global = made.space == ptx::space::generic || made.space == ptx::space::global;
  return is_global && address_bits(f, made) == 64;
}

struct memory_use {
  std::vector<access> accesses;
  std::string_view why_unchecked;  // Set if the accesses are not known.
  bool names_global_memory = false;
};

// With an entry for each instruction of a function.
using memory_uses = std::vector<std::optional<memory_use>>;

// Nothing for an instruction that touches no memory, or only parameters.
std::optional<memory_use> memory_use_of(const function& f, const instruction& i);

// The PTX name of a state space, with its dot.
const char* name_of(ptx::space space);

bool uses_an_mbarrier(const instruction& i);

}  // namespace faultline_run
