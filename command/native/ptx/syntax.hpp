// PTX as the parser leaves it. Every name is a view of the module's text.
//
// This folder reads PTX, for the pass in instrument/ and for the project's emulator. It knows the
// grammar, and no instruction by name.
#pragma once

#include <cstdint>
#include <cstring>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace ptx {

// Thrown for PTX that is not understood.
struct unsupported {
  std::string reason;
};

template <class To, class From>
To bit_cast(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  std::memcpy(&to, &from, sizeof to);
  return to;
}

enum class space : std::uint8_t { generic, global, constant, shared, local, param, reg };

enum class type_kind : std::uint8_t { bits, unsigned_integer, signed_integer, floating, predicate };

struct type {
  std::string_view name;
  type_kind kind;
  std::uint32_t bits;  // Of one lane.
  std::uint32_t lanes = 1;
  std::uint32_t exponent_bits = 0;

  std::uint32_t bytes() const { return (bits * lanes + 7) / 8; }
  bool is_float() const { return kind == type_kind::floating; }
  bool is_signed() const { return kind == type_kind::signed_integer; }
  bool is_integer() const { return is_signed() || kind == type_kind::unsigned_integer; }
};

// Both take a name with its dot, as in ".f32" and ".shared".
const type* find_type(std::string_view name);
std::optional<space> find_space(std::string_view name);

// A number, or a name with an optional offset.
struct term {
  enum class literal : std::uint8_t { integer, f32, f64 };

  std::string_view name;
  std::uint64_t value = 0;
  literal written_as = literal::integer;
  bool negated = false;         // !%p
  std::uint64_t byte_mask = 0;  // 0xFF00(name), in an initialiser.

  // The bits of a number as an operand of the given type.
  std::uint64_t bits_as(const type& wanted) const;
};

struct operand {
  // a  a|b  {a, b}  (a, b)  [a]
  enum class shape : std::uint8_t { scalar, pair, vector, list, address };

  shape form = shape::scalar;
  std::vector<term> terms;  // The coordinates of [map, {x, y}] follow the map.
};

struct variable {
  std::string_view name;
  space home = space::reg;
  const type* element = nullptr;
  std::uint64_t bytes = 0;  // 0 for an array of unknown size.
  std::uint64_t alignment = 0;
  std::uint64_t registers = 0;  // N for %r<N>.
  bool is_extern = false;
  bool is_pointer = false;  // Whether it is a kernel's parameter that is marked .ptr.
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
  std::string syntax_error;  // Empty if the operands could be read.
};

// A part of a function's body that is not an instruction.
struct directive {
  enum class kind : std::uint8_t { opening_brace, closing_brace, declaration, label, loc, other };

  kind what;
  std::string_view text;
  std::size_t scope;     // For a brace, the scope that it opens or closes.
  std::size_t position;  // The number of statements before it.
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
  std::vector<scope> scopes;  // The first holds the parameters, and the second is the whole body.
  std::vector<statement> statements;
  std::vector<directive> directives;
};

struct function {
  std::string_view name;
  std::vector<variable> results;
  std::vector<variable> parameters;
  bool is_kernel = false;
  bool is_visible = false;  // To the other modules of a link.
  bool no_return = false;
  bool has_block_limit = false;     // From .maxntid or .reqntid.
  bool has_register_limit = false;  // From .maxnreg or .local_maxnreg.
  std::uint64_t max_threads = 1024;
  std::vector<std::uint64_t> required_block;    // The three sides that .reqntid gives.
  std::vector<std::uint64_t> required_cluster;  // The three sides that .reqnctapercluster gives.
  bool needs_cluster = false;                   // From .explicitcluster.
  std::string_view unknown_directive;
  std::string_view results_text;     // Without its parentheses.
  std::string_view parameters_text;  // The same.
  std::string_view directives_text;  // What stands between the parameters and the body.
  std::string_view body_text;        // With its braces. Empty for a declaration.
  int body_line = 0;
};

struct module {
  std::pair<int, int> version;
  int architecture = 0;     // 90 for .target sm_90a.
  std::string_view header;  // Up to the end of .address_size.
  std::map<std::string_view, variable> variables;
  std::map<std::string_view, function> functions;
  std::vector<std::string_view> aliased;                  // The functions that have a second name.
  std::map<std::uint64_t, std::string_view> files;        // By number, with quotes and escapes.
  std::map<std::string_view, std::string_view> sections;  // Each one's braces, by its name.
};

// Leaves function bodies as text, so that a function that is never looked at costs next to nothing.
module parse_module(std::string_view text);
body parse_body(const function& source);

}  // namespace ptx
