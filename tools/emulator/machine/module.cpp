// Loads a module's variables and works out what each kernel can reach.
#include "machine/module.hpp"

#include <algorithm>
#include <set>

#include "instructions/decoder.hpp"

namespace emulator {
namespace {

constexpr u64 function_spacing = 16;

// On a GPU an array is often better aligned than it was declared, and working kernels rely on it.
u64 shared_address(u64 cell, u64 declared_alignment) {
  const u64 least = environment().strict_shared_alignment ? 1 : 128;
  return address_map::cell_address(cell, std::max(declared_alignment, least));
}

}  // namespace

u64 kernel::static_shared_bytes() const {
  u64 total = 0;
  for (const auto& [address, bytes] : shared) total += bytes;
  return total;
}

module::module(const ptx::module& source, global_memory& memory, int device) :source_(&source),
    functions_(source.functions.size()) {
  for (const auto& [name, declared] : source.functions) {
    const std::size_t index = functions_by_name_.size();
    functions_[index].source = &declared;
    functions_[index].address = address_map::functions + index * function_spacing;
    functions_by_name_[name] = &functions_[index];
  }
  for (const auto& [name, declared] : source.variables) {
    if (declared.home == space::shared && declared.is_extern) {
      dynamic_alignment_ = std::max(dynamic_alignment_, declared.alignment);
    }
    if (declared.home == space::shared || declared.is_extern) continue;
    const auto kind =
        declared.home == space::constant ? memory_kind::constant : memory_kind::variable;
    variables_[name] = memory.allocate(kind, device, declared.bytes, declared.alignment);
    if (!variables_[name]) throw unsupported{join({"no room for the variable ", name})};
  }
  for (const auto& [name, declared] : source.variables) initialise(declared);
}

void module::release_variables(global_memory& memory) const {
  for (const auto& [name, allocation] : variables_) memory.release(*allocation);
}

void module::initialise(const ptx::variable& declared) {
  const u64 width = declared.element->bytes();
  for (std::size_t k = 0; k < declared.initialiser.size(); ++k) {
    const ptx::term& term = declared.initialiser[k];
    u128 value =
        term.name.empty() ? term.bits_as(*declared.element) : take_address(term.name) + term.value;
    if (term.byte_mask) value = (value & term.byte_mask) >> __builtin_ctzll(term.byte_mask);
    std::memcpy(variables_.at(declared.name)->data + k * width, &value, width);
  }
}

const region* module::variable(std::string_view name) const {
  const auto found = variables_.find(name);
  return found == variables_.end() ? nullptr : found->second;
}

function* module::find_function(std::string_view name) {
  const auto found = functions_by_name_.find(name);
  return found == functions_by_name_.end() ? nullptr : found->second;
}

const function* module::function_at(u64 address) const {
  const u64 index = (address - address_map::functions) / function_spacing;
  if (index >= functions_.size() || functions_[index].address != address) return nullptr;
  return &functions_[index];
}

u64 module::take_address(std::string_view name) {
  if (const region* found = variable(name)) return found->base;
  function* found = find_function(name);
  if (!found) throw unsupported{join({"unknown name ", name})};
  found->address_taken = true;
  return found->address;
}

shared_variable module::place_shared(const ptx::variable& declared) {
  if (declared.is_extern) return {dynamic_shared_address(), 0};
  const u64 cell = shared_addresses_.size() + address_map::first_variable_cell;
  if (cell >= address_map::cells) throw unsupported{"too many .shared variables in one module"};
  const u64 address = shared_address(cell, declared.alignment);
  return {shared_addresses_.emplace(&declared, address).first->second, declared.bytes};
}

u64 module::dynamic_shared_address() const {
  // Triton declares an alignment of 16, but its swizzled tiles need the 1024 that a GPU gives.
  const u64 least = environment().strict_shared_alignment ? 1 : 1024;
  return shared_address(1, std::max(dynamic_alignment_, least));
}

kernel module::prepare(std::string_view name) {
  function* entry = find_function(name);
  if (!entry) throw unsupported{join({"the PTX has no kernel ", name})};
  kernel result{entry, {}};
  std::set<const function*> reached;
  bool calls_indirectly = false;
  for (std::vector<function*> pending{entry}; !pending.empty();) {
    function& next = *pending.back();
    pending.pop_back();
    if (!reached.insert(&next).second) continue;
    if (next.source->name == "vprintf") result.may_print = true;
    if (next.code.empty()) decode(next, *this);
    for (const shared_variable& used : next.shared) result.shared[used.address] = used.bytes;
    pending.insert(pending.end(), next.callees.begin(), next.callees.end());
    calls_indirectly = calls_indirectly || next.calls_indirectly;
    if (!calls_indirectly) continue;
    for (function& other : functions_) {
      if (other.address_taken && !reached.count(&other)) pending.push_back(&other);
    }
  }
  return result;
}

}  // namespace emulator
