// Branches, calls, and the ways in which a thread pauses or ends.
#include "instructions/decoder.hpp"
#include "instructions/symbols.hpp"
#include "machine/synchronise.hpp"

namespace emulator {
namespace {

void branch(thread& t, const instruction& i) { t.pc += i.offset; }

void decode_branch(decoder& d) {
  d.accept(".uni");
  d.out().offset = d.names().label(d.take_term().name);
  d.out().run = branch;
}

void branch_by_index(thread& t, const instruction& i) {
  const u32 index = t.get<u32>(i.operand[0]);
  if (index >= i.list->size()) throw fault{fault_kind::bad_call, "branch index out of range"};
  t.pc += (*i.list)[index];
}

void decode_branch_by_index(decoder& d) {
  d.require(".idx");
  d.accept(".uni");
  d.source(type_of<u32>());
  d.use_list();
  for (const s64 distance : d.names().branch_targets(d.take_term().name)) {
    d.append(static_cast<slot>(distance));
  }
  d.out().run = branch_by_index;
}

// A call's list has a slot and a size for each result and then for each argument. Its variant is
// the number of results.
frame_variable actual(const instruction& call, std::size_t k) {
  return {(*call.list)[2 * k], static_cast<u64>((*call.list)[2 * k + 1])};
}

bool fits(const instruction& call, const function& callee) {
  const std::size_t results = call.mode.variant;
  if (callee.code.empty() || callee.source->is_kernel || callee.results.size() != results ||
      callee.parameters.size() + results != call.list->size() / 2) {
    return false;
  }
  for (std::size_t k = 0; k < call.list->size() / 2; ++k) {
    const frame_variable& formal = k < results ? callee.results[k] : callee.parameters[k - results];
    if (formal.bytes > actual(call, k).bytes) return false;
  }
  return true;
}

void call(thread& t, const instruction& i) {
  const u64 address = t.get<u64>(i.operand[0]);
  const function* callee = t.world->config.owner->function_at(address);
  if (!callee || !fits(i, *callee)) {
    throw fault{fault_kind::bad_call, join({"no function of this type at ", hexadecimal(address)})};
  }
  const u64* caller_slots = t.slots;
  t.enter(*callee);
  std::size_t k = i.mode.variant;
  for (const frame_variable& formal : callee->parameters) {
    std::memcpy(t.slots + formal.first, caller_slots + actual(i, k++).first, formal.bytes);
  }
}

void return_to_caller(thread& t, const instruction&) {
  const function& callee = t.current_function();
  const u64* callee_slots = t.slots;
  t.leave();
  std::size_t k = 0;
  for (const frame_variable& formal : callee.results) {
    std::memcpy(t.slots + actual(t.current(), k++).first, callee_slots + formal.first,
                formal.bytes);
  }
}

void append_actuals(decoder& d, const std::vector<ptx::term>& terms, bool are_results) {
  symbols& names = d.names();
  for (const ptx::term& term : terms) {
    const ptx::variable* named = names.find(term.name);
    frame_variable value{0, sizeof(u64)};
    if (named && named->home == space::param) {
      value = names.storage(*named);
    } else {
      const bool single = term.written_as == ptx::term::literal::f32;
      value.first = are_results ? names.destination(term)
                                : names.source(term, single ? type_of<u32>() : type_of<u64>());
    }
    d.append(value.first);
    d.append(static_cast<slot>(value.bytes));
  }
}

void decode_call(decoder& d) {
  d.accept(".uni");
  std::vector<ptx::term> results;
  if (d.peek_operand().form == ptx::operand::shape::list)
    results = d.take_operand(ptx::operand::shape::list).terms;
  const ptx::term& target = d.take_term();
  function* callee = d.names().owner().find_function(target.name);
  if (callee) {
    d.names().target().callees.push_back(callee);
    d.append(d.names().constant(callee->address));
  } else {
    d.names().target().calls_indirectly = true;
    d.append(d.names().destination(target));
  }
  d.use_list();
  append_actuals(d, results, true);
  if (d.operands_left() > 0 && d.peek_operand().form == ptx::operand::shape::list) {
    append_actuals(d, d.take_operand(ptx::operand::shape::list).terms, false);
  }
  if (!callee) d.names().label(d.take_term().name);  // The prototype.
  d.out().mode.variant = static_cast<u8>(results.size());
  d.out().run = call;
}

void exit(thread& t, const instruction&) { exit_thread(t); }

void decode_return(decoder& d) {
  d.accept(".uni");
  const ptx::function& source = *d.names().target().source;
  if (source.no_return) throw unsupported{"undefined behaviour: a .noreturn function returns"};
  d.out().run = source.is_kernel ? exit : return_to_caller;
}

void trap(thread&, const instruction&) { throw fault{fault_kind::trap, "trap"}; }

void sleep(thread& t, const instruction& i) {
  constexpr u32 longest = 1'000'000;
  const u32 wanted = t.get<u32>(i.operand[0]);
  t.world->slept += wanted < longest ? wanted : longest;
  t.state = thread_state::yielding;
}

void decode_sleep(decoder& d) {
  d.source(d.take_type(".u32"));
  d.out().run = sleep;
}

// It only counts in a profiler, and there is none.
void decode_profiler_event(decoder& d) {
  d.accept(".mask");
  d.take_term();
  d.out().run = do_nothing;
}

// Launches never overlap, so the grids that this one depends on have already ended.
void decode_grid_dependency(decoder& d) {
  d.require_any({".wait", ".launch_dependents"});
  d.out().run = do_nothing;
}

}  // namespace

opcodes control_opcodes() {
  return {
      {"bra", decode_branch},
      {"brx", decode_branch_by_index},
      {"call", decode_call},
      {"ret", decode_return},
      {"exit", [](decoder& d) { d.out().run = exit; }},
      {"trap", [](decoder& d) { d.out().run = trap; }},
      {"nanosleep", decode_sleep},
      {"pmevent", decode_profiler_event},
      {"griddepcontrol", decode_grid_dependency},
  };
}

}  // namespace emulator
