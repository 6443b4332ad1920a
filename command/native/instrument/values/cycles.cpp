#include "cycles.hpp"

#include <set>

namespace faultline_run {
namespace {

constexpr int max_passes_tried = 18;
constexpr std::size_t max_registers = 4;
constexpr int max_size_of_a_step = 64;

using loop_state = std::map<formula_id, formula_id>;  // The value of each carried leaf.

// Adds the carried leaves that `x` depends on. Returns false if it depends on anything else that
// moves.
bool add_recurrences(formula_id x, int header, const recurrence_finder& find, formulas& pool,
                     std::map<formula_id, recurrence>& found) {
  const formula_notes notes = pool.notes_on(x);
  if (notes.last_block < header || found.count(x) != 0) return true;
  const auto add = [&](formula_id part) {
    return add_recurrences(part, header, find, pool, found);
  };
  const formula given = pool[x];
  if (notes.size > max_size_of_a_step || given.what == operation::merged) return false;
  if (!given.is_leaf()) return std::all_of(given.operands.begin(), given.operands.end(), add);
  const std::optional<recurrence> carried = find(x);
  if (!carried || found.size() == max_registers) return false;
  found[x] = *carried;
  return add(carried->next);
}

formula_id in_state(formula_id x, int header, const loop_state& state, formulas& pool) {
  if (pool.notes_on(x).last_block < header) return x;
  if (const auto found = state.find(x); found != state.end()) return found->second;
  return pool.with_operands(x,
                            [&](formula_id part) { return in_state(part, header, state, pool); });
}

}  // namespace

std::vector<formula_id> cycle_of(formula_id leaf, int header, const recurrence_finder& find,
                                 formulas& pool) {
  std::map<formula_id, recurrence> all;
  if (!add_recurrences(leaf, header, find, pool, all)) return {};
  loop_state state;
  for (const auto& [each, carried] : all) state[each] = carried.first;
  std::vector<formula_id> values;
  for (std::set<loop_state> seen; seen.insert(state).second;) {
    if (seen.size() > max_passes_tried) return {};
    values.push_back(state[leaf]);
    loop_state next;
    for (const auto& [each, carried] : all)
      next[each] = in_state(carried.next, header, state, pool);
    state = next;
  }
  return values;
}

}  // namespace faultline_run
