// PTX as the parser leaves it. Every name is a view of the module's text.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "support.hpp"

namespace emulator {

enum class space : u8 { generic, global, constant, shared, local, param, reg };

enum class type_kind : u8 { bits, unsigned_integer, signed_integer, floating, predicate };

struct type {
  std::string_view name;
  type_kind kind;
  u32 bits;  // Of one lane.
  u32 lanes = 1;
  u32 exponent_bits = 0;

  u32 bytes() const { return (bits * lanes + 7) / 8; }
  bool is_float() const { return kind == type_kind::floating; }
  bool is_signed() const { return kind == type_kind::signed_integer; }
  bool is_integer() const { return is_signed() || kind == type_kind::unsigned_integer; }
};

// Both take a name with its dot, as in ".f32" and ".shared".
const type* find_type(std::string_view name);
std::optional<space> find_space(std::string_view name);

namespace ptx {

// A number, or a name with an optional offset.
struct term {
  enum class literal : u8 { integer, f32, f64 };

  std::string_view name;
  u64 value = 0;
  literal written_as = literal::integer;
  bool negated = false;  // !%p
  u64 byte_mask = 0;     // 0xFF00(name), in an initialiser.

  // The bits of a number as an operand of the given type.
  u64 bits_as(const type& wanted) const;
};

struct operand {
  enum class shape : u8 { scalar, pair, vector, list, address };  // a  a|b  {a, b}  (a, b)  [a]

  shape form = shape::scalar;
  std::vector<term> terms;
};

struct variable {
  std::string_view name;
  space home = space::reg;
  const type* element = nullptr;
  u64 bytes = 0;
  u64 alignment = 0;
  u64 registers = 0;  // N for %r<N>.
  bool is_extern = false;
  std::vector<term> initialiser;
};

struct statement {
  int line = 0;
  std::string_view text;
  std::size_t scope = 0;
  std::optional<term> guard;
  std::string_view opcode;
  std::vector<std::string_view> modifiers;
  std::vector<operand> operands;
  std::string syntax_error;  // Reported only if a thread gets here.
};

// A pair of braces. Inline assembly relies on its names, labels included, being private.
struct scope {
  std::size_t parent = 0;
  std::map<std::string_view, variable> variables;
  std::map<std::string_view, variable> register_ranges;  // By stem: a<2> may stand beside a.
  std::map<std::string_view, std::size_t> labels;
  std::map<std::string_view, std::vector<term>> branch_targets;
};

struct body {
  std::vector<scope> scopes;  // The first is the function's own.
  std::vector<statement> statements;
};

struct function {
  std::string_view name;
  std::vector<variable> results;
  std::vector<variable> parameters;
  bool is_kernel = false;
  bool no_return = false;
  u64 max_threads = 1024;
  std::vector<u64> required_block;  // The three sides that .reqntid gives, if it is there.
  std::string_view unknown_directive;
  std::string_view body_text;  // Empty for a declaration.
  int body_line = 0;
};

struct module {
  int architecture = 0;  // 90 for .target sm_90a.
  std::map<std::string_view, variable> variables;
  std::map<std::string_view, function> functions;
};

// Leaves function bodies as text, so that a kernel that is never launched costs next to nothing.
module parse_module(std::string_view text);
body parse_body(const function& source);

}  // namespace ptx
}  // namespace emulator
