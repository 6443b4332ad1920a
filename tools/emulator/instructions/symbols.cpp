// Scoped lookup of registers, variables and labels.
#include "instructions/symbols.hpp"

#include <charconv>

namespace emulator {

symbols::symbols(function& target, module& owner)
    : target_(&target), owner_(&owner), sink_(allocate(16)) {}

void symbols::move_to(std::size_t statement) {
  statement_ = statement;
  scope_ = target_->body.statements[statement].scope;
}

template <class Member>
const typename Member::mapped_type* symbols::look_up(Member ptx::scope::* table,
                                                     std::string_view name) const {
  const std::vector<ptx::scope>& scopes = target_->body.scopes;
  for (std::size_t scope = scope_;; scope = scopes[scope].parent) {
    const Member& entries = scopes[scope].*table;
    if (const auto found = entries.find(name); found != entries.end()) return &found->second;
    if (scope == 0) return nullptr;
  }
}

slot symbols::allocate(u64 bytes) {
  const slot first = target_->frame_slots;
  target_->frame_slots += static_cast<slot>((bytes + 7) / 8);
  return first;
}

slot symbols::constant(u64 value) {
  const auto [entry, is_new] = constants_.emplace(value, -1 - static_cast<slot>(constants_.size()));
  if (is_new) target_->constants.push_back(value);
  return entry->second;
}

const ptx::variable* symbols::find(std::string_view name) const {
  if (const ptx::variable* local = look_up(&ptx::scope::variables, name)) return local;
  const auto& variables = owner_->source().variables;
  const auto found = variables.find(name);
  return found == variables.end() ? nullptr : &found->second;
}

frame_variable symbols::storage(const ptx::variable& declared, u64 index) {
  const auto [entry, is_new] = storage_.emplace(std::pair(&declared, index), 0);
  if (is_new) entry->second = allocate(declared.bytes);
  return {entry->second, declared.bytes};
}

std::pair<const ptx::variable*, u64> symbols::declaration_of(std::string_view name) const {
  const ptx::variable* declared = look_up(&ptx::scope::variables, name);
  u64 index = 0;
  if (!declared) {  // %r12 is declared as %r<N>.
    const std::size_t stem = name.find_last_not_of("0123456789") + 1;
    const bool numbered =
        std::from_chars(name.data() + stem, name.data() + name.size(), index).ec == std::errc{};
    declared = look_up(&ptx::scope::register_ranges, name.substr(0, stem));
    if (!numbered || !declared || index >= declared->registers) return {};
  }
  return {declared->home == space::reg ? declared : nullptr, index};
}

bool symbols::is_predicate(std::string_view name) const {
  const ptx::variable* declared = declaration_of(name).first;
  return declared && declared->element->kind == type_kind::predicate;
}

std::optional<slot> symbols::find_register(std::string_view name) {
  const auto [declared, index] = declaration_of(name);
  if (!declared) return std::nullopt;
  return storage(*declared, index).first;
}

slot symbols::frame_address(const ptx::variable& declared) {
  const frame_variable bytes = storage(declared);
  for (const addressed_variable& known : target_->addressed) {
    if (known.storage.first == bytes.first) return known.address;
  }
  target_->addressed.push_back(
      {bytes, declared.alignment, allocate(8), declared.home == space::param});
  return target_->addressed.back().address;
}

slot symbols::destination(const ptx::term& term) {
  if (term.name == "_") return sink_;
  const std::optional<slot> found = find_register(term.name);
  if (!found || term.negated || term.value != 0) throw unsupported{"expected a register"};
  return *found;
}

slot symbols::source(const ptx::term& term, const type& as) {
  if (term.name.empty()) return constant(term.bits_as(as));
  if (term.negated) throw unsupported{"unsupported negation of an operand"};
  if (find_register(term.name)) return destination(term);
  const ptx::variable* declared = find(term.name);
  if (declared && declared->home == space::shared) {
    target_->shared.push_back(owner_->place_shared(*declared));
    return constant(target_->shared.back().address + term.value);
  }
  if (declared && (declared->home == space::local || declared->home == space::param)) {
    if (term.value != 0) throw unsupported{"unsupported offset from a local variable"};
    return frame_address(*declared);
  }
  return constant(owner_->take_address(term.name) + term.value);
}

s64 symbols::label(std::string_view name) const {
  const std::size_t* position = look_up(&ptx::scope::labels, name);
  if (!position) throw unsupported{join({"unknown label ", name})};
  return static_cast<s64>(*position - statement_ - 1);
}

std::vector<s64> symbols::branch_targets(std::string_view name) const {
  const std::vector<ptx::term>* targets = look_up(&ptx::scope::branch_targets, name);
  if (!targets) throw unsupported{join({"unknown list of branch targets ", name})};
  std::vector<s64> distances;
  for (const ptx::term& target : *targets) distances.push_back(label(target.name));
  return distances;
}

}  // namespace emulator
