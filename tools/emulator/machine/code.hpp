// Decoded PTX: what threads execute.
#pragma once

#include <list>

#include "support.hpp"

namespace emulator {

struct thread;
struct instruction;

using handler = void (*)(thread&, const instruction&);

// An index into a frame of 64-bit words. Registers, .param and .local variables count up from zero
// and constants count down, so a handler reads every operand the same way.
using slot = s32;

enum class rounding : u8 { nearest, zero, down, up };

// What is left of an instruction's modifiers once its handler is chosen.
struct modifiers {
  space memory = space::generic;
  rounding round = rounding::nearest;
  bool flush_subnormals = false;  // .ftz
  bool saturate = false;          // .sat
  bool finite = false;            // .satfinite
  bool relu = false;
  bool negated = false;  // The predicate operand is written !p.
  u8 variant = 0;        // Each family of instructions has its own meaning for this.
};

struct instruction {
  handler run = nullptr;
  slot guard = 0;
  u32 skip_when = 0;  // The guard's value that turns the instruction off.
  slot operand[6] = {};
  modifiers mode;
  s64 offset = 0;  // Of an address in bytes, or of a branch target in instructions.
  const type* result_type = nullptr;
  const type* source_type = nullptr;
  const std::vector<slot>* list = nullptr;  // For operands that are too many for the array.
};

struct frame_variable {
  slot first = 0;
  u64 bytes = 0;
};

// A frame variable that has an address in the local window while its function runs.
struct addressed_variable {
  frame_variable storage;
  u64 alignment = 0;
  slot address = 0;
  bool is_parameter = false;
};

struct shared_variable {
  u64 address = 0;
  u64 bytes = 0;
};

struct function {
  const ptx::function* source = nullptr;
  u64 address = 0;
  bool address_taken = false;

  // The rest is empty until the function is decoded.
  ptx::body body;  // Statement k became instruction k.
  std::vector<instruction> code;
  std::list<std::vector<slot>> lists;
  std::vector<u64> constants;  // Slot -1 first.
  slot frame_slots = 0;
  std::vector<frame_variable> results;
  std::vector<frame_variable> parameters;
  std::vector<addressed_variable> addressed;
  std::vector<shared_variable> shared;
  std::vector<function*> callees;
  bool calls_indirectly = false;
  std::map<std::size_t, std::string> refusals;  // Why instruction k cannot run.
};

}  // namespace emulator
