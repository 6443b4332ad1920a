#include "exchanges.hpp"

namespace faultline_run {
namespace {

const instruction* definition_by(const function& f, value v, std::string_view opcode) {
  const instruction* const found = f.only_definition(v);
  return found != nullptr && found->opcode == opcode ? found : nullptr;
}

bool is_conversion(const instruction* i, std::string_view to, std::string_view from) {
  return i != nullptr && i->modifiers.size() == 2 && i->modifiers[0] == to &&
         i->modifiers[1] == from;
}

// The low and the high half that an instruction joins, as `{low, high}` or as `low | high << 32`.
std::vector<value> halves_joined_by(const function& f, const instruction& i) {
  if (i.opcode == "mov" && i.operands.size() == 2 && i.operands[1].values.size() == 2) {
    return i.operands[1].values;
  }
  for (std::size_t high = 1; high <= 2 && i.opcode == "or"; ++high) {
    const instruction* const shift = definition_by(f, i.at(high), "shl");
    if (shift == nullptr || !shift->at(2).is_number() || shift->at(2).number != 32) continue;
    const instruction* const lower = definition_by(f, i.at(3 - high), "cvt");
    const instruction* const upper = definition_by(f, shift->at(1), "cvt");
    if (is_conversion(lower, ".u64", ".u32") && is_conversion(upper, ".u64", ".u32")) {
      return {lower->at(1), upper->at(1)};
    }
  }
  return {};
}

// The register of which `received` is the given half, after a shuffle. Otherwise a number.
value whole_of(const function& f, value received, std::size_t half) {
  const instruction* const shuffle = definition_by(f, received, "shfl");
  const instruction* const split = shuffle != nullptr ? f.only_definition(shuffle->at(1)) : nullptr;
  if (split == nullptr) return {};
  if (split->opcode == "cvt") {
    return half == 0 && is_conversion(split, ".u32", ".u64") ? split->at(1) : value{};
  }
  const std::vector<value>& parts = split->operands[0].values;
  const bool is_that_half =
      split->opcode == "mov" && parts.size() == 2 && parts[half].name == shuffle->at(1).name;
  return is_that_half ? split->at(1) : value{};
}

void add_shuffles(const function& f, exchanges& found) {
  for (int position = 0; position < f.size(); ++position) {
    const std::vector<value> halves = halves_joined_by(f, f.instructions[position]);
    if (halves.empty()) continue;
    const value whole = whole_of(f, halves[0], 0);
    if (!whole.is_number() && whole_of(f, halves[1], 1).name == whole.name)
      found[position] = {whole};
  }
}

// All the instructions of one change have one source line, and the barrier after its loads ends it.
void add_changes_of_layout(const function& f, exchanges& found) {
  std::vector<const instruction*> stores;
  bool has_loaded = false;
  for (int position = 0; position < f.size(); ++position) {
    const instruction& i = f.instructions[position];
    const bool is_shared = i.has(".shared") || i.has(".shared::cta");
    const bool is_store = is_shared && is_one_of(i.opcode, {"st", "stmatrix"});
    if (has_loaded && (is_store || is_one_of(i.opcode, {"bar", "barrier"}))) {
      stores.clear();
      has_loaded = false;
    }
    if (is_store) stores.push_back(&i);
    if (!is_shared || !is_one_of(i.opcode, {"ld", "ldmatrix"})) continue;
    has_loaded = true;
    const auto moves_wide_values = [](const instruction& each) {
      return each.is_understood && each.type() != nullptr && each.type()->bits == 64 &&
             !each.type()->is_float();
    };
    std::vector<value> sent;
    bool is_known = moves_wide_values(i) && i.place >= 0;
    for (auto store = stores.begin(); is_known && store != stores.end(); ++store) {
      if ((*store)->place != i.place) continue;
      is_known = moves_wide_values(**store);
      if (!is_known) break;
      const std::vector<value>& values = (*store)->operands[1].values;
      sent.insert(sent.end(), values.begin(), values.end());
    }
    if (is_known && !sent.empty()) found[position] = std::move(sent);
  }
}

}  // namespace

exchanges find_exchanges(const function& f, bool is_triton) {
  exchanges found;
  add_shuffles(f, found);
  if (is_triton) add_changes_of_layout(f, found);
  return found;
}

}  // namespace faultline_run
