// The grammar of PTX modules and function bodies. It knows no instruction by name.
#include <charconv>
#include <cstdlib>

#include "ptx/lexer.hpp"
#include "ptx/syntax.hpp"

namespace emulator::ptx {
namespace {

term parse_number(lexer& in) {
  const bool negative = in.accept("-");
  if (!in.at_number()) in.fail("a number");
  const std::string text(in.peek());
  const int prefix = text.size() > 2 && text[0] == '0' ? text[1] | 0x20 : 0;
  term number;
  char* end = nullptr;
  if (prefix == 'f' || prefix == 'd') {
    number.written_as = prefix == 'f' ? term::literal::f32 : term::literal::f64;
    number.value = std::strtoull(&text[2], &end, 16);
  } else if (prefix != 'x' && text.find_first_of(".eE") != std::string::npos) {
    number.written_as = term::literal::f64;
    number.value = bit_cast<u64>(std::strtod(text.c_str(), &end));
  } else {
    number.value =
        prefix == 'b' ? std::strtoull(&text[2], &end, 2) : std::strtoull(text.c_str(), &end, 0);
    if (*end == 'U') ++end;
  }
  if (*end) in.fail("a number");
  in.take();
  if (negative && number.written_as == term::literal::integer) {
    number.value = -number.value;
  } else if (negative) {
    number.value ^= u64{1} << (number.written_as == term::literal::f32 ? 31 : 63);
  }
  return number;
}

u64 parse_offset(lexer& in) {
  u64 offset = 0;
  while (in.accept("+") || in.peek() == "-") offset += parse_number(in).value;
  return offset;
}

term parse_term(lexer& in) {
  if (in.at_number() || in.peek() == "-") return parse_number(in);
  term result;
  if (in.accept("WARP_SZ")) {
    result.value = 32;
    return result;
  }
  result.negated = in.accept("!");
  result.name = in.take_name();
  if (in.at_directive()) {  // %tid.x
    in.take();
    result.name = in.since(result.name);
  }
  result.value = parse_offset(in);
  return result;
}

std::vector<term> parse_terms(lexer& in, std::string_view closer) {
  std::vector<term> terms;
  if (in.accept(closer)) return terms;
  do terms.push_back(parse_term(in));
  while (in.accept(","));
  in.expect(closer);
  return terms;
}

operand parse_operand(lexer& in) {
  if (in.accept("{")) return {operand::shape::vector, parse_terms(in, "}")};
  if (in.accept("(")) return {operand::shape::list, parse_terms(in, ")")};
  if (in.accept("[")) return {operand::shape::address, parse_terms(in, "]")};
  const term first = parse_term(in);
  if (in.accept("|")) return {operand::shape::pair, {first, parse_term(in)}};
  return {operand::shape::scalar, {first}};
}

// Only .global and .const variables can be named here, and their addresses are already generic.
term parse_initial_address(lexer& in) {
  if (!in.accept("generic")) return parse_term(in);
  in.expect("(");
  term address = parse_term(in);
  in.expect(")");
  address.value += parse_offset(in);
  return address;
}

term parse_initial_value(lexer& in) {
  const term value = parse_initial_address(in);
  if (!in.accept("(")) return value;
  term masked = parse_initial_address(in);
  masked.byte_mask = value.value;
  in.expect(")");
  return masked;
}

// Everything before the name, as in ".shared .align 4 .b8".
variable parse_qualifiers(lexer& in) {
  variable result;
  const std::optional<space> home = find_space(in.peek());
  if (!home) in.fail("a state space");
  result.home = *home;
  in.take();
  while (!result.element) {
    if (in.accept(".align")) {
      result.alignment = parse_number(in).value;
    } else if (in.accept(".attribute")) {
      for (const char* token : {"(", ".managed", ")"}) in.expect(token);
    } else {
      result.element = find_type(in.peek());
      if (!result.element) in.fail("a type");
      in.take();
    }
  }
  if (in.accept(".ptr")) {  // Hints about what a kernel's parameter points to.
    if (find_space(in.peek())) in.take();
    if (in.accept(".align")) parse_number(in);
  }
  result.bytes = result.element->bytes();
  if (result.alignment == 0) result.alignment = result.bytes;
  return result;
}

variable parse_declarator(lexer& in, variable result) {
  result.name = in.take_name();
  if (in.accept("<")) {
    result.registers = parse_number(in).value;
    in.expect(">");
  }
  while (in.accept("[")) {
    result.bytes *= in.at_number() ? parse_number(in).value : 0;
    in.expect("]");
  }
  if (in.accept("=")) {
    const bool braced = in.accept("{");
    do result.initialiser.push_back(parse_initial_value(in));
    while (braced && in.accept(","));
    if (braced) in.expect("}");
    if (result.initialiser.size() * result.element->bytes() > result.bytes) {
      in.fail("an initialiser that fits its variable");
    }
  }
  return result;
}

std::vector<variable> parse_declaration(lexer& in, bool is_extern) {
  variable common = parse_qualifiers(in);
  common.is_extern = is_extern;
  std::vector<variable> declared;
  do declared.push_back(parse_declarator(in, common));
  while (in.accept(","));
  in.expect(";");
  return declared;
}

std::vector<variable> parse_parameters(lexer& in) {
  std::vector<variable> parameters;
  if (!in.accept("(") || in.accept(")")) return parameters;
  do parameters.push_back(parse_declarator(in, parse_qualifiers(in)));
  while (in.accept(","));
  in.expect(")");
  return parameters;
}

void parse_function_directive(lexer& in, function& result) {
  const std::string_view directive = in.take();
  std::vector<u64> sides;
  while (in.at_number()) {
    sides.push_back(parse_number(in).value);
    in.accept(",");
  }
  sides.resize(3, 1);
  if (directive == ".noreturn") {
    result.no_return = true;
  } else if (directive == ".maxntid" || directive == ".reqntid") {
    result.max_threads = sides[0] * sides[1] * sides[2];
    if (directive == ".reqntid") result.required_block = sides;
  } else if (directive != ".minnctapersm" && directive != ".maxnreg") {
    result.unknown_directive = directive;
  }
}

function parse_function(lexer& in) {
  function result;
  result.is_kernel = in.take() == ".entry";
  result.results = parse_parameters(in);
  result.name = in.take_name();
  result.parameters = parse_parameters(in);
  while (in.at_directive()) parse_function_directive(in, result);
  if (!in.accept(";")) {
    result.body_line = in.line();
    result.body_text = in.take_braces();
  }
  return result;
}

// Debug information and hints to ptxas, none of which changes what a program computes.
bool skip_annotation(lexer& in) {
  const std::string_view next = in.peek();
  if (next == ".loc" || next == ".file" || next == ".version") {
    in.skip_line();
  } else if (next == ".pragma") {
    in.skip_past(";");
  } else if (in.accept(".section")) {
    in.take();
    in.take_braces();
  } else {
    return false;
  }
  return true;
}

// As in "sm_90a, debug".
int parse_target(lexer& in) {
  int architecture = 0;
  do {
    const std::string_view name = in.take_name();
    if (name.substr(0, 3) == "sm_")
      std::from_chars(name.data() + 3, name.data() + name.size(), architecture);
  } while (in.accept(","));
  return architecture;
}

void parse_label(lexer& in, std::string_view name, scope& owner, std::size_t position) {
  if (in.accept(".branchtargets")) {
    owner.branch_targets[name] = parse_terms(in, ";");
    return;
  }
  owner.labels[name] = position;
  // An indirect call is checked against its real callee instead.
  if (in.peek() == ".callprototype" || in.peek() == ".calltargets") in.skip_past(";");
}

void parse_statement(lexer& in, body& result, std::size_t scope) {
  statement parsed;
  parsed.line = in.line();
  parsed.scope = scope;
  const std::string_view first = in.peek();
  try {
    if (in.accept("@")) parsed.guard = parse_term(in);
    parsed.opcode = in.take_name();
    if (in.accept(":")) {
      parse_label(in, parsed.opcode, result.scopes[scope], result.statements.size());
      return;
    }
    while (in.at_directive()) parsed.modifiers.push_back(in.take());
    if (in.peek() != ";") {
      do parsed.operands.push_back(parse_operand(in));
      while (in.accept(","));
    }
    in.expect(";");
  } catch (const unsupported& error) {
    parsed.syntax_error = error.reason;
    in.skip_past(";");
  }
  parsed.text = in.since(first);
  result.statements.push_back(std::move(parsed));
}

}  // namespace

module parse_module(std::string_view text) {
  module result;
  for (lexer in(text, 1); !in.peek().empty();) {
    if (skip_annotation(in) || in.accept(".visible") || in.accept(".weak")) continue;
    if (in.accept(".address_size")) {
      in.expect("64");
      continue;
    }
    if (in.accept(".target")) {
      result.architecture = parse_target(in);
      continue;
    }
    const bool is_extern = in.accept(".extern");
    if (in.peek() == ".entry" || in.peek() == ".func") {
      const function parsed = parse_function(in);
      function& known = result.functions[parsed.name];
      if (known.body_text.empty()) known = parsed;
    } else {
      for (const variable& declared : parse_declaration(in, is_extern)) {
        result.variables[declared.name] = declared;
      }
    }
  }
  return result;
}

body parse_body(const function& source) {
  body result;
  result.scopes.emplace_back();
  for (const auto* group : {&source.results, &source.parameters}) {
    for (const variable& formal : *group) result.scopes[0].variables[formal.name] = formal;
  }
  std::size_t scope = 0;
  for (lexer in(source.body_text, source.body_line); !in.peek().empty();) {
    if (skip_annotation(in) || in.accept(";")) continue;
    if (in.accept("{")) {
      result.scopes.emplace_back().parent = scope;
      scope = result.scopes.size() - 1;
    } else if (in.accept("}")) {
      scope = result.scopes[scope].parent;
    } else if (in.at_directive()) {
      ptx::scope& inner = result.scopes[scope];
      for (const variable& declared : parse_declaration(in, false)) {
        (declared.registers != 0 ? inner.register_ranges : inner.variables)[declared.name] =
            declared;
      }
    } else {
      parse_statement(in, result, scope);
    }
  }
  return result;
}

}  // namespace emulator::ptx
