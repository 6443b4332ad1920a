#include "origins.hpp"

#include <algorithm>

namespace faultline_run {
namespace {

constexpr std::size_t max_terms = 16;
// A mask or a pattern of bits that is smaller than this moves an address within its buffer.
constexpr std::int64_t max_swizzle = std::int64_t{1} << 20;

derivation with_no_bounds(rank result) { return {derivation::kind::none, result, {}, {}}; }

}  // namespace

origins::origins(const function& f, const memory_uses& uses, exchanges received)
    : f_(&f), received_(std::move(received)), is_distance_(f.size()) {
  find_variables();
  find_frame_objects();
  find_loaded_roots();
  // The distance between two pointers into one buffer is an integer, which only the terms show.
  for (int round = 0; round == 0 || (round == 1 && find_distances()); ++round) {
    ranks_.assign(f.names.size(), rank::integer);
    terms_.assign(f.names.size(), {});
    for (const auto& [name, number] : root_of_variable_) {
      ranks_[name] = rank::pointer;
      terms_[name] = {term_set::state::listed, {number}};
    }
    settle_ranks();
    mark_pointers(uses);
    settle_ranks();
    settle_terms();
  }
}

const std::vector<int>& origins::terms_of(value v) const {
  static const std::vector<int> none;
  const bool has_bounds = rank_of(v) == rank::maybe_pointer || rank_of(v) == rank::pointer;
  return has_bounds ? terms_[v.name].roots : none;
}

const root* origins::only_term(value v) const {
  return terms_of(v).size() == 1 ? &roots[terms_of(v).front()] : nullptr;
}

int origins::add_root(const root& added) {
  roots.push_back(added);
  return static_cast<int>(roots.size()) - 1;
}

void origins::find_variables() {
  for (int name = 0; name < static_cast<int>(f_->names.size()); ++name) {
    const name_info& each = f_->names[name];
    if (each.variable == nullptr || each.is_in_braces) continue;
    // A function's parameter is copied to its frame, at an address that PTX does not give.
    const ptx::space home = each.variable->home;
    if (home == ptx::space::reg || (home == ptx::space::param && !f_->source.is_kernel)) continue;
    const auto bytes = static_cast<std::int64_t>(each.variable->bytes);
    root_of_variable_[name] = add_root({root::kind::object, {}, name, 0, bytes, true});
  }
}

// nvcc takes the address of each object of a frame with this instruction, and with no other. That
// is not documented: the tests of `faultline run` on per-thread arrays show whether it holds.
bool origins::starts_frame_object(const instruction& i) const {
  return i.opcode == "add" && i.has(".u64") && !i.at(1).is_number() && i.at(2).is_number() &&
         is_one_of(f_->names[i.at(1).name].text, {"%SP", "%SPL"});
}

// Each object ends where the next starts.
void origins::find_frame_objects() {
  const auto frame = std::find_if(f_->names.begin(), f_->names.end(), [](const name_info& each) {
    return each.variable != nullptr && each.text.rfind("__local_depot", 0) == 0;
  });
  if (frame == f_->names.end()) return;
  std::map<std::int64_t, std::vector<int>> positions_by_start;
  for (int position = 0; position < f_->size(); ++position) {
    const instruction& i = f_->instructions[position];
    if (starts_frame_object(i)) positions_by_start[i.at(2).number].push_back(position);
  }
  auto end = static_cast<std::int64_t>(frame->variable->bytes);
  const auto name = static_cast<int>(frame - f_->names.begin());
  for (auto object = positions_by_start.rbegin(); object != positions_by_start.rend(); ++object) {
    const auto& [start, positions] = *object;
    if (start < 0 || start >= end) continue;
    const int number = add_root({root::kind::object, {}, name, start, end - start, true});
    for (const int position : positions) {
      root_defined_[{position, f_->instructions[position].at(0).name}] = number;
    }
    end = start;
  }
}

void origins::find_loaded_roots() {
  std::map<parameter_slot, int> slot_roots;
  for (int position = 0; position < f_->size(); ++position) {
    const instruction& i = f_->instructions[position];
    const bool is_join =
        i.opcode == "mov" && i.operands.size() == 2 && i.operands[1].values.size() == 2;
    const bool is_load = is_one_of(i.opcode, {"ld", "ldu", "atom"}) && i.type() != nullptr &&
                         i.type()->bits == 64 && !i.type()->is_float();
    if (received_.count(position) != 0) {
      for (const value sent : sent_to(position)) receivers_of_[sent.name].push_back(position);
      continue;
    }
    if (!is_load && !is_join && i.is_understood &&
        !is_one_of(i.opcode, {"call", "mapa", "alloca"})) {
      continue;
    }
    for (const int name : i.defined) {
      if (f_->names[name].bits != 64) continue;
      const auto slot = is_load && i.is_understood ? f_->slot_read_by(i, name) : std::nullopt;
      if (!slot) {
        root_defined_[{position, name}] = add_root({});
        continue;
      }
      const ptx::variable& parameter = f_->source.parameters[slot->parameter];
      const auto [known, is_new] = slot_roots.emplace(*slot, roots.size());
      if (is_new) add_root({root::kind::parameter, *slot, -1, 0, 0, parameter.is_pointer});
      root_defined_[{position, name}] = known->second;
    }
  }
}

derivation origins::sum_of(value a, value b) const {
  if (rank_of(a) < rank_of(b)) std::swap(a, b);
  if (rank_of(b) >= rank::pointer || rank_of(a) == rank::mixed) return with_no_bounds(rank::mixed);
  const bool is_tie = rank_of(a) == rank_of(b);
  return {is_tie ? derivation::kind::a_plus_b : derivation::kind::from_a, rank_of(a), a, b};
}

derivation origins::arithmetic_derivation(int position) const {
  const instruction& i = f_->instructions[position];
  const value a = i.at(1);
  const value b = i.at(2);
  const auto from = [&](value v) {
    return derivation{derivation::kind::from_a, rank_of(v), v, {}};
  };
  const std::string_view opcode = i.opcode;
  if (opcode == "mov") return from(a);
  if (opcode == "selp") return {derivation::kind::a_or_b, std::max(rank_of(a), rank_of(b)), a, b};
  if (opcode == "cvta")
    return {derivation::kind::from_a, std::max(rank::pointer, rank_of(a)), a, {}};
  if (opcode == "cvt" && rank_of(a) >= rank::pointer && i.type()->bits >= 32) return from(a);
  if (opcode == "mad" && !i.has(".hi")) return from(i.at(3));
  if (opcode == "add") return sum_of(a, b);
  if (opcode == "sub" && !is_distance_[position]) {
    return rank_of(b) >= rank::pointer ? with_no_bounds(rank::mixed) : from(a);
  }
  if ((opcode == "neg" || opcode == "not") && rank_of(a) >= rank::pointer) {
    return with_no_bounds(rank::mixed);
  }
  const std::int64_t constant =
      i.type()->bits == 32 ? static_cast<std::int32_t>(b.number) : b.number;
  if (opcode == "and" && b.is_number() && constant < 0 && constant >= -max_swizzle) return from(a);
  if (opcode == "or" || opcode == "xor") {
    if (std::min(rank_of(a), rank_of(b)) > rank::integer) return with_no_bounds(rank::mixed);
    if (!b.is_number() || (constant >= 0 && constant < max_swizzle)) return sum_of(a, b);
  }
  return with_no_bounds(rank::integer);
}

const std::vector<value>& origins::sent_to(int position) const {
  static const std::vector<value> none;
  const auto found = received_.find(position);
  return found != received_.end() ? found->second : none;
}

derivation origins::derivation_of(int position, int name) const {
  if (const auto found = root_defined_.find({position, name}); found != root_defined_.end()) {
    const rank result = roots[found->second].is_pointer ? rank::pointer : rank::maybe_pointer;
    return {derivation::kind::from_root, result, {}, {}, found->second};
  }
  if (const std::vector<value>& sent = sent_to(position); !sent.empty()) {
    const auto by_rank = [&](value a, value b) { return rank_of(a) < rank_of(b); };
    const value highest = *std::max_element(sent.begin(), sent.end(), by_rank);
    return {derivation::kind::other_thread, rank_of(highest), highest, {}};
  }
  if (!f_->instructions[position].is_scalar_arithmetic()) return with_no_bounds(rank::integer);
  return arithmetic_derivation(position);
}

void origins::settle_ranks() {
  settle([&](int position, int name) {
    const rank result = derivation_of(position, name).result;
    if (result <= ranks_[name]) return false;
    ranks_[name] = result;
    return true;
  });
}

// Follows each address back, as far as only one term can be its pointer, and marks the root there.
void origins::mark_pointers(const memory_uses& uses) {
  std::vector<bool> is_seen(f_->names.size());
  std::vector<int> pending;
  const auto follow = [&](value v) {
    if (rank_of(v) == rank::integer || is_seen[v.name]) return;
    is_seen[v.name] = true;
    pending.push_back(v.name);
  };
  for (int position = 0; position < f_->size(); ++position) {
    if (f_->instructions[position].opcode == "cvta") follow(f_->instructions[position].at(1));
    if (const auto& use = uses[position]) {
      for (const access& each : use->accesses) follow(each.base);
    }
  }
  while (!pending.empty()) {
    const int name = pending.back();
    pending.pop_back();
    for (const int position : f_->names[name].definitions) {
      const derivation made = derivation_of(position, name);
      if (made.what == derivation::kind::from_root) roots[made.root_number].is_pointer = true;
      if (made.what == derivation::kind::a_or_b) follow(made.b);
      if (made.what != derivation::kind::a_plus_b) follow(made.a);
    }
  }
}

origins::term_set origins::terms_given(const derivation& made) const {
  using state = term_set::state;
  const auto terms_in = [&](value v) -> term_set {
    // The constant 0 is a null pointer, which can stand for any other.
    if (v.is_number()) return {v.number == 0 ? state::not_yet_known : state::is_an_integer, {}};
    const bool is_never_set = f_->bits_of(v) != 0 && f_->names[v.name].definitions.empty();
    if (rank_of(v) == rank::integer && !is_never_set) return {state::is_an_integer, {}};
    return terms_[v.name];
  };
  if (made.what == derivation::kind::none) return {state::is_an_integer, {}};
  if (made.what == derivation::kind::from_root) return {state::listed, {made.root_number}};
  term_set a = terms_in(made.a);
  if (made.what != derivation::kind::a_plus_b) return a;

  term_set b = terms_in(made.b);
  if (made.result == rank::integer) return {state::is_an_integer, {}};
  if (a.what == state::not_yet_known || b.what == state::not_yet_known) return {};
  if (a.what == state::is_an_integer) return b;
  if (b.what == state::is_an_integer) return a;
  term_set both{state::listed, {}};
  if (a.roots.empty() || b.roots.empty()) return both;
  std::set_union(a.roots.begin(), a.roots.end(), b.roots.begin(), b.roots.end(),
                 std::back_inserter(both.roots));
  if (both.roots.size() > max_terms) both.roots.clear();
  return both;
}

void origins::settle_terms() {
  using state = term_set::state;
  // Keeps what holds on both paths, and returns whether that is less than before.
  const auto merge = [](term_set& known, const term_set& other) {
    if (other.what == state::not_yet_known || known.what == state::is_an_integer) return false;
    if (known.what != other.what) {
      known = other;
      return true;
    }
    std::vector<int> common;
    std::set_intersection(known.roots.begin(), known.roots.end(), other.roots.begin(),
                          other.roots.end(), std::back_inserter(common));
    known.roots.swap(common);
    return known.roots.size() != common.size();
  };
  settle([&](int position, int name) {
    if (ranks_[name] == rank::integer) return false;
    derivation made = derivation_of(position, name);
    bool has_changed = merge(terms_[name], terms_given(made));
    for (const value sent : sent_to(position)) {
      made.a = sent;
      has_changed |= merge(terms_[name], terms_given(made));
    }
    if (made.what != derivation::kind::a_or_b) return has_changed;
    made.a = made.b;
    return merge(terms_[name], terms_given(made)) || has_changed;
  });
}

bool origins::find_distances() {
  bool has_found = false;
  for (int position = 0; position < f_->size(); ++position) {
    const instruction& i = f_->instructions[position];
    if (i.opcode != "sub") continue;
    const root* const term = only_term(i.at(2));
    is_distance_[position] = term != nullptr && term == only_term(i.at(1)) && term->is_pointer &&
                             term->what != root::kind::found;
    has_found |= is_distance_[position];
  }
  return has_found;
}

}  // namespace faultline_run
