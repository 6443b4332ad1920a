// Decodes a function statement by statement, and keeps account of what each family consumes.
#include "instructions/decoder.hpp"

#include <algorithm>

#include "instructions/symbols.hpp"

namespace emulator {
namespace {

const std::map<std::string_view, opcode>& all_opcodes() {
  // Never destroyed, since a program may launch from its own destructors.
  static const auto* const table = [] {
    auto* merged = new std::map<std::string_view, opcode>;
    for (const auto family :
         {integer_opcodes, bit_opcodes, float_opcodes, compare_opcodes, convert_opcodes,
          move_opcodes, memory_opcodes, cache_hint_opcodes, atomic_opcodes, control_opcodes,
          collective_opcodes, async_copy_opcodes, mbarrier_opcodes, wmma_opcodes, mma_opcodes,
          wgmma_opcodes, matrix_move_opcodes}) {
      for (const opcode& entry : family()) merged->emplace(entry.name, entry);
    }
    return merged;
  }();
  return *table;
}

// Integers and floats share names such as "add". The float's is listed as "add.f".
const opcode& find_opcode(const ptx::statement& statement) {
  const auto& table = all_opcodes();
  const type* last =
      statement.modifiers.empty() ? nullptr : find_instruction_type(statement.modifiers.back());
  auto found = last && last->is_float() ? table.find(join({statement.opcode, ".f"})) : table.end();
  if (found == table.end()) found = table.find(statement.opcode);
  if (found == table.end()) throw unsupported{join({"unknown instruction ", statement.opcode})};
  return found->second;
}

void refuse(thread& t, const instruction& i) {
  const function& running = t.current_function();
  throw unsupported{running.refusals.at(&i - running.code.data())};
}

// A statement that cannot be decoded stops the run only if a thread executes it.
void append_instruction(const ptx::statement& statement, symbols& names) {
  function& target = names.target();
  instruction& result = target.code.emplace_back();
  result.guard = names.constant(1);
  try {
    if (!statement.syntax_error.empty()) throw unsupported{statement.syntax_error};
    if (statement.guard) {
      result.guard = names.destination({statement.guard->name});
      result.skip_when = statement.guard->negated;
    }
    decoder d(statement, names, result);
    find_opcode(statement).decode(d);
    d.finish();
  } catch (const unsupported& error) {
    result.run = refuse;
    target.refusals[target.code.size() - 1] = error.reason;
  }
}

void append_system_call(symbols& names) {
  function& target = names.target();
  instruction& call = target.code.emplace_back();
  call.guard = names.constant(1);
  call.run = find_system_call(target.source->name);
  if (call.run) return;
  call.run = refuse;
  target.refusals[0] = join({"unknown external function ", target.source->name});
}

}  // namespace

bool lists(std::string_view names, std::string_view name) {
  return join({names, " "}).find(join({name, " "})) != std::string::npos;
}

void decode(function& target, module& owner) {
  const ptx::function& source = *target.source;
  if (!source.unknown_directive.empty()) {
    throw unsupported{join({"unknown directive ", source.unknown_directive, " on ", source.name})};
  }
  target.body = ptx::parse_body(source);
  symbols names(target, owner);
  for (const ptx::variable& formal : source.results) {
    target.results.push_back(names.storage(*names.find(formal.name)));
  }
  for (const ptx::variable& formal : source.parameters) {
    target.parameters.push_back(names.storage(*names.find(formal.name)));
  }
  if (source.body_text.empty()) append_system_call(names);
  for (std::size_t k = 0; k < target.body.statements.size(); ++k) {
    names.move_to(k);
    append_instruction(target.body.statements[k], names);
  }
  ptx::statement implicit_return;
  implicit_return.opcode = "ret";
  append_instruction(implicit_return, names);
}

decoder::decoder(const ptx::statement& statement, symbols& names, instruction& result)
    : statement_(&statement), names_(&names), out_(&result), modifiers_(statement.modifiers) {}

bool decoder::has(std::string_view modifier) const {
  return std::find(modifiers_.begin(), modifiers_.end(), modifier) != modifiers_.end();
}

bool decoder::accept(std::string_view modifier) { return accept_any({modifier}) == 0; }

void decoder::require(std::string_view modifier) { require_any({modifier}); }

int decoder::accept_any(std::initializer_list<std::string_view> choices) {
  for (auto modifier = modifiers_.begin(); modifier != modifiers_.end(); ++modifier) {
    for (const std::string_view& choice : choices) {
      if (*modifier != choice) continue;
      modifiers_.erase(modifier);
      return static_cast<int>(&choice - choices.begin());
    }
  }
  return -1;
}

int decoder::require_any(std::initializer_list<std::string_view> choices) {
  const int found = accept_any(choices);
  if (found >= 0) return found;
  std::string message = "expected one of the modifiers";
  for (const std::string_view choice : choices) message += join({" ", choice});
  throw unsupported{message};
}

const type& decoder::take_type(std::string_view allowed) {
  for (const std::string_view modifier : modifiers_) {
    const type* found = find_instruction_type(modifier);
    if (!found) continue;
    if (!lists(allowed, modifier)) throw unsupported{join({"unsupported type ", modifier})};
    accept(modifier);
    return *found;
  }
  throw unsupported{join({"expected one of the types ", allowed})};
}

space decoder::take_space() {
  for (const std::string_view modifier : modifiers_) {
    if (const std::optional<space> found = find_space(modifier)) {
      accept(modifier);
      return out_->mode.memory = *found;
    }
  }
  return space::generic;
}

u32 decoder::take_vector_length() { return 1U << (accept_any({".v2", ".v4", ".v8"}) + 1); }

const ptx::operand& decoder::peek_operand(std::size_t ahead) const {
  if (next_operand_ + ahead >= statement_->operands.size()) throw unsupported{"too few operands"};
  return statement_->operands[next_operand_ + ahead];
}

const ptx::operand& decoder::take_operand(ptx::operand::shape form) {
  const ptx::operand& next = peek_operand();
  ++next_operand_;
  if (next.form != form || (form == ptx::operand::shape::address && next.terms.size() != 1)) {
    throw unsupported{join({"unsupported form of operand ", decimal(next_operand_)})};
  }
  return next;
}

u64 decoder::take_literal() {
  const ptx::term& term = take_term();
  if (!term.name.empty()) throw unsupported{"expected a literal"};
  return term.value;
}

const std::vector<ptx::term>& decoder::take_elements(u32 count) {
  const bool bare = count == 1 && peek_operand().form == ptx::operand::shape::scalar;
  const std::vector<ptx::term>& terms =
      take_operand(bare ? ptx::operand::shape::scalar : ptx::operand::shape::vector).terms;
  if (terms.size() != count) throw unsupported{join({"expected ", decimal(count), " elements"})};
  return terms;
}

void decoder::append(slot operand) {
  if (list_) {
    list_->push_back(operand);
  } else if (slots_used_ < std::size(out_->operand)) {
    out_->operand[slots_used_++] = operand;
  } else {
    throw unsupported{"too many operands"};
  }
}

void decoder::use_list() { out_->list = list_ = &names_->target().lists.emplace_back(); }

void decoder::destination() { append(names_->destination(take_elements(1)[0])); }

void decoder::destination_pair() {
  if (peek_operand().form == ptx::operand::shape::pair) {
    for (const ptx::term& term : take_operand(ptx::operand::shape::pair).terms)
      append(names_->destination(term));
  } else {
    destination();
    append(names_->sink());
  }
}

void decoder::source(const type& as) { sources(1, as); }

void decoder::predicate() {
  ptx::term term = take_term();
  out_->mode.negated = std::exchange(term.negated, false);
  append(names_->source(term, type_of<bool>()));
}

// In both of these, a 128-bit register counts as two slots.
void decoder::destinations(u32 count, const type& as) {
  for (const ptx::term& term : take_elements(count)) {
    append(names_->destination(term));
    if (as.bits == 128) append(names_->destination(term) + 1);
  }
}

void decoder::sources(u32 count, const type& as) {
  for (const ptx::term& term : take_elements(count)) {
    append(names_->source(term, as));
    if (as.bits == 128) append(names_->destination(term) + 1);
  }
}

void decoder::address() {
  const ptx::term& term = take_operand(ptx::operand::shape::address).terms[0];
  const ptx::variable* named = names_->find(term.name);
  out_->offset = static_cast<s64>(term.value);
  if (named && out_->mode.memory == space::generic && named->home != space::reg) {
    out_->mode.memory = named->home;
  }
  append(names_->source({term.name}, type_of<u64>()));
}

void decoder::finish() const {
  if (!modifiers_.empty()) throw unsupported{join({"unknown modifier ", modifiers_[0]})};
  if (operands_left() > 0) throw unsupported{"too many operands"};
}

}  // namespace emulator
