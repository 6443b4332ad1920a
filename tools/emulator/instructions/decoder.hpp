// What a family of instructions uses to turn a statement into a handler and its operands.
#pragma once

#include <utility>

#include "instructions/instruction_types.hpp"
#include "machine/thread.hpp"

namespace emulator {

class decoder;
class symbols;

struct opcode {
  std::string_view name;
  void (*decode)(decoder&);
};

using opcodes = std::vector<opcode>;

// One file each.
opcodes integer_opcodes();
opcodes bit_opcodes();
opcodes float_opcodes();
opcodes compare_opcodes();
opcodes convert_opcodes();
opcodes move_opcodes();
opcodes memory_opcodes();
opcodes cache_hint_opcodes();
opcodes atomic_opcodes();
opcodes control_opcodes();
opcodes collective_opcodes();
opcodes async_copy_opcodes();
opcodes mbarrier_opcodes();
opcodes wmma_opcodes();
opcodes mma_opcodes();
opcodes wgmma_opcodes();
opcodes matrix_move_opcodes();

inline void do_nothing(thread&, const instruction&) {}

// The handler of a function that the driver provides, such as vprintf; null for any other name.
handler find_system_call(std::string_view name);

void decode(function& target, module& owner);

// Whether a name is among the space-separated names.
bool lists(std::string_view names, std::string_view name);

// The PTX type whose literals suit a C++ operand.
template <class T>
const type& type_of() {
  if constexpr (std::is_same_v<T, float>) return *find_type(".f32");
  if constexpr (std::is_same_v<T, double>) return *find_type(".f64");
  if constexpr (std::is_same_v<T, bool>) return *find_type(".pred");
  return *find_type(sizeof(T) == 8 ? ".b64" : ".b32");
}

// Makes a handler of a pure function: operand 0 = Function(operand 1, operand 2, ...).
template <auto Function>
struct pure;

template <class Result, class... Arguments, Result (*Function)(Arguments...)>
struct pure<Function> {
  static void run(thread& t, const instruction& i) {
    apply(t, i, std::index_sequence_for<Arguments...>{});
  }

  template <std::size_t... Index>
  static void apply(thread& t, const instruction& i, std::index_sequence<Index...>) {
    t.set(i.operand[0], Function(t.get<Arguments>(i.operand[Index + 1])...));
  }

  template <class Decoder>
  static void take_sources(Decoder& d) {
    (d.source(type_of<Arguments>()), ...);
  }
};

// Modifiers and operands are consumed as they are asked for. Any that is left over when a family
// has finished is an error, so an instruction never runs with part of its meaning ignored.
class decoder {
 public:
  decoder(const ptx::statement& statement, symbols& names, instruction& result);

  instruction& out() const { return *out_; }
  symbols& names() const { return *names_; }
  std::string_view name() const { return statement_->opcode; }

  bool has(std::string_view modifier) const;  // Does not consume it.
  bool accept(std::string_view modifier);
  void require(std::string_view modifier);
  // The position in `choices` of the one that is present, or -1.
  int accept_any(std::initializer_list<std::string_view> choices);
  int require_any(std::initializer_list<std::string_view> choices);
  // The first type that is left, which must be among the space-separated names.
  const type& take_type(std::string_view allowed);
  space take_space();
  u32 take_vector_length();

  // The following take the next operand, and append its slots to the instruction's.
  void destination();
  void destination_pair();  // d or d|p
  void source(const type& as);
  void predicate();  // p or !p
  void destinations(u32 count, const type& as);
  void sources(u32 count, const type& as);
  void address();
  void append(slot operand);

  // Sends all further operands to the instruction's list, until end_list().
  void use_list();
  void end_list() { list_ = nullptr; }

  std::size_t operands_left() const { return statement_->operands.size() - next_operand_; }
  const ptx::operand& peek_operand(std::size_t ahead = 0) const;
  const ptx::operand& take_operand(ptx::operand::shape form);
  const ptx::term& take_term() { return take_operand(ptx::operand::shape::scalar).terms[0]; }
  u64 take_literal();

  template <auto Function>
  void compute() {
    destination();
    pure<Function>::take_sources(*this);
    out_->run = pure<Function>::run;
  }

  void finish() const;

 private:
  const std::vector<ptx::term>& take_elements(u32 count);

  const ptx::statement* statement_;
  symbols* names_;
  instruction* out_;
  std::vector<std::string_view> modifiers_;
  std::size_t next_operand_ = 0;
  std::size_t slots_used_ = 0;
  std::vector<slot>* list_ = nullptr;
};

// Calls visit(T{}) with the C++ integer that matches a PTX type. Bit types count as unsigned.
template <class Visit>
void with_integer(const type& t, Visit visit) {
  switch (t.bits) {
    case 16: return t.is_signed() ? visit(s16{}) : visit(u16{});
    case 32: return t.is_signed() ? visit(s32{}) : visit(u32{});
    case 64: return t.is_signed() ? visit(s64{}) : visit(u64{});
    default: throw unsupported{join({"unsupported type ", t.name})};
  }
}

// Packs value_of(0), value_of(1), ... into one word, from the low end.
template <class ValueOf>
u64 join_lanes(u32 lanes, u32 lane_bits, ValueOf value_of) {
  u64 word = 0;
  for (u32 lane = 0, shift = 0; lane < lanes && shift < 64; ++lane, shift += lane_bits) {
    word |= (value_of(lane) & low_bits(lane_bits)) << shift;
  }
  return word;
}

constexpr std::string_view integer_types = ".u16 .u32 .u64 .s16 .s32 .s64";

}  // namespace emulator
