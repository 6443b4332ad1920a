// The grammar of PTX modules and function bodies. It knows no instruction by name.
#include <charconv>
#include <cstdlib>

#include "lexer.hpp"
#include "syntax.hpp"

namespace ptx {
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
    number.value = bit_cast<std::uint64_t>(std::strtod(text.c_str(), &end));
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
    number.value ^= std::uint64_t{1} << (number.written_as == term::literal::f32 ? 31 : 63);
  }
  return number;
}

std::uint64_t parse_offset(lexer& in) {
  std::uint64_t offset = 0;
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

// [a+4], or with coordinates [map, {x, y}].
operand parse_address(lexer& in) {
  operand address{operand::shape::address, {}};
  do {
    const std::vector<term> terms =
        in.accept("{") ? parse_terms(in, "}") : std::vector{parse_term(in)};
    address.terms.insert(address.terms.end(), terms.begin(), terms.end());
  } while (in.accept(","));
  in.expect("]");
  return address;
}

operand parse_operand(lexer& in) {
  if (in.accept("{")) return {operand::shape::vector, parse_terms(in, "}")};
  if (in.accept("(")) return {operand::shape::list, parse_terms(in, ")")};
  if (in.accept("[")) return parse_address(in);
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
  std::uint64_t lanes = 1;
  while (!result.element) {
    if (in.accept(".align")) {
      result.alignment = parse_number(in).value;
    } else if (in.accept(".attribute")) {
      for (const char* token : {"(", ".managed", ")"}) in.expect(token);
    } else if (in.peek() == ".v2" || in.peek() == ".v4") {
      lanes = in.take() == ".v2" ? 2 : 4;
    } else {
      result.element = find_type(in.peek());
      if (!result.element) in.fail("a type");
      in.take();
    }
  }
  result.is_pointer = in.accept(".ptr");
  if (result.is_pointer) {
    if (find_space(in.peek())) in.take();
    if (in.accept(".align")) parse_number(in);
  }
  result.bytes = lanes * result.element->bytes();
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

std::vector<variable> parse_parameters(lexer& in, std::string_view& text) {
  std::vector<variable> parameters;
  if (!in.accept("(") || in.accept(")")) return parameters;
  const std::string_view first = in.peek();
  do parameters.push_back(parse_declarator(in, parse_qualifiers(in)));
  while (in.accept(","));
  text = in.since(first);
  in.expect(")");
  return parameters;
}

void parse_function_directive(lexer& in, function& result) {
  const std::string_view directive = in.take();
  std::vector<std::uint64_t> sides;
  while (in.at_number()) {
    sides.push_back(parse_number(in).value);
    in.accept(",");
  }
  sides.resize(3, 1);
  if (directive == ".noreturn") {
    result.no_return = true;
  } else if (directive == ".maxntid" || directive == ".reqntid") {
    result.has_block_limit = true;
    result.max_threads = sides[0] * sides[1] * sides[2];
    if (directive == ".reqntid") result.required_block = sides;
  } else if (directive == ".maxnreg" || directive == ".local_maxnreg") {
    result.has_register_limit = true;
  } else if (directive == ".reqnctapercluster") {
    result.required_cluster = sides;
  } else if (directive == ".explicitcluster") {
    result.needs_cluster = true;
  } else if (directive != ".minnctapersm") {
    result.unknown_directive = directive;
  }
}

function parse_function(lexer& in) {
  function result;
  result.is_kernel = in.take() == ".entry";
  result.results = parse_parameters(in, result.results_text);
  result.name = in.take_name();
  result.parameters = parse_parameters(in, result.parameters_text);
  for (const std::string_view first = in.peek(); in.at_directive();) {
    if (in.accept(".pragma")) {
      in.skip_past(";");
    } else {
      parse_function_directive(in, result);
    }
    result.directives_text = in.since(first);
  }
  if (!in.accept(";")) {
    result.body_line = in.line();
    result.body_text = in.take_braces();
  }
  return result;
}

// As in "sm_90a, debug".
std::pair<int, int> parse_version(std::string_view text) {
  std::pair<int, int> version;
  const std::string_view minor = text.substr(text.find('.') + 1);
  std::from_chars(text.data(), text.data() + text.size(), version.first);
  std::from_chars(minor.data(), minor.data() + minor.size(), version.second);
  return version;
}

int parse_target(lexer& in) {
  int architecture = 0;
  do {
    const std::string_view name = in.take_name();
    if (name.substr(0, 3) == "sm_")
      std::from_chars(name.data() + 3, name.data() + name.size(), architecture);
  } while (in.accept(","));
  return architecture;
}

// A label marks an instruction, or names a list of targets or a prototype.
void parse_label(lexer& in, std::string_view name, body& result, std::size_t scope) {
  const std::size_t position = result.statements.size();
  auto what = directive::kind::other;
  if (in.accept(".branchtargets")) {
    result.scopes[scope].branch_targets[name] = parse_terms(in, ";");
  } else if (in.peek() == ".callprototype" || in.peek() == ".calltargets") {
    result.scopes[scope].labels[name] = position;
    in.skip_past(";");
  } else {
    result.scopes[scope].labels[name] = position;
    what = directive::kind::label;
  }
  result.directives.push_back({what, in.since(name), scope, position});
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
      parse_label(in, parsed.opcode, result, scope);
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

// Returns whether there was a directive that declares no variable and no function.
bool parse_module_directive(lexer& in, std::string_view text, module& result) {
  if (in.accept(".version")) {
    result.version = parse_version(in.take());
  } else if (in.accept(".target")) {
    result.architecture = parse_target(in);
  } else if (in.accept(".address_size")) {
    in.expect("64");
    result.header = in.since(text);
  } else if (in.accept(".file")) {
    const std::uint64_t number = parse_number(in).value;
    result.files[number] = in.peek();
    in.skip_line();
  } else if (in.accept(".section")) {
    const std::string_view name = in.take();
    result.sections[name] = in.take_braces();
  } else if (in.accept(".alias")) {
    in.skip_past(",");
    result.aliased.push_back(in.take_name());
    in.expect(";");
  } else if (in.peek() == ".pragma") {
    in.skip_past(";");
  } else {
    return false;
  }
  return true;
}

directive::kind parse_body_directive(lexer& in, scope& owner) {
  if (in.peek() == ".loc") {
    in.skip_line();
    return directive::kind::loc;
  }
  if (in.peek() == ".pragma") {
    in.skip_past(";");
    return directive::kind::other;
  }
  for (const variable& declared : parse_declaration(in, false)) {
    (declared.registers != 0 ? owner.register_ranges : owner.variables)[declared.name] = declared;
  }
  return directive::kind::declaration;
}

}  // namespace

module parse_module(std::string_view text) {
  module result;
  for (lexer in(text, 1); !in.peek().empty();) {
    if (parse_module_directive(in, text, result)) continue;
    const bool is_visible = in.accept(".visible") || in.accept(".weak") || in.accept(".common");
    const bool is_extern = in.accept(".extern");
    if (in.peek() == ".entry" || in.peek() == ".func") {
      function parsed = parse_function(in);
      parsed.is_visible = is_visible;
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
    const std::string_view first = in.peek();
    const auto add = [&](directive::kind what) {
      result.directives.push_back({what, in.since(first), scope, result.statements.size()});
    };
    if (in.accept("{")) {
      result.scopes.emplace_back().parent = scope;
      scope = result.scopes.size() - 1;
      add(directive::kind::opening_brace);
    } else if (in.accept("}")) {
      add(directive::kind::closing_brace);
      scope = result.scopes[scope].parent;
    } else if (in.at_directive()) {
      add(parse_body_directive(in, result.scopes[scope]));
    } else if (!in.accept(";")) {
      parse_statement(in, result, scope);
    }
  }
  return result;
}

}  // namespace ptx
