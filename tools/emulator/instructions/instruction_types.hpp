// Types that only instructions name. No variable or register is declared with one.
#pragma once

#include "support.hpp"

namespace emulator {

// A tf32 is the upper 19 bits of an f32.
constexpr type tf32_format{".tf32", type_kind::floating, 19, 1, 8};

// As find_type, but it also knows the types of this file.
inline const type* find_instruction_type(std::string_view name) {
  static constexpr type types[] = {
      tf32_format,
      {".f32x2", type_kind::floating, 32, 2, 8},
      {".e4m3", type_kind::floating, 8, 1, 4},
      {".e5m2", type_kind::floating, 8, 1, 5},
      {".s4", type_kind::signed_integer, 4},
      {".u4", type_kind::unsigned_integer, 4},
  };
  for (const type& candidate : types) {
    if (candidate.name == name) return &candidate;
  }
  return find_type(name);
}

}  // namespace emulator
