#include "bounds.hpp"

#include <cstddef>
#include <set>

namespace faultline_run {
namespace {

using source_kind = bounds_source::kind;

constexpr std::string_view from_an_integer = "its address is made from an integer";
constexpr std::string_view from_two_pointers = "its address is made from several pointers";
constexpr std::string_view from_memory = "its pointer is loaded from memory";
constexpr std::string_view from_a_call = "its pointer comes from a call that gives no bounds";

bounds selected(const bounds& a, const bounds& b, const std::string& condition, code& out) {
  const auto select = [&](const std::string& x, const std::string& y) {
    return x == y ? x : out.compute(64, "selp.b64", {x, y, condition});
  };
  return {select(a.low, b.low), select(a.high, b.high), select(a.owner, b.owner)};
}

// The bounds of the one term that has any.
bounds of_sum(const bounds& a, const bounds& b, code& out) {
  const std::string a_has_none = out.compute(1, "setp.eq.u64", {a.high, highest_address});
  const std::string b_has_none = out.compute(1, "setp.eq.u64", {b.high, highest_address});
  const std::string one_has_none = out.compute(1, "xor.pred", {a_has_none, b_has_none});
  return selected(selected(b, a, a_has_none, out), bounds_writer::unbounded(), one_has_none, out);
}

bounds loaded_from(const std::string& parameter, int offset, code& out) {
  const auto load = [&](int field) {
    return out.compute(64, "ld.param.u64", {address(parameter, offset + 8 * field)});
  };
  return {load(0), load(1), load(2)};
}

std::string address_of_parameter(const char* name, code& out) {
  return out.compute(64, "cvta.param.u64", {out.compute(64, "mov.u64", {name})});
}

}  // namespace

ptx::space bounds_writer::home_of(const root& object) const {
  return context_->body.names[object.name].variable->home;
}

bounds_source bounds_writer::unknown(std::string_view reason) const {
  return {source_kind::none, context_->module.counts.new_doubt(reason)};
}

const bounds_source& bounds_writer::source_of(value address) {
  const auto known = sources_.find(address.name);
  return known != sources_.end() ? known->second : sources_[address.name] = find_source(address);
}

bounds_source bounds_writer::source_of_object(const root& object) {
  if (object.bytes == 0 && home_of(object) != ptx::space::shared) {
    return unknown("its array has no size in this file");
  }
  return {source_kind::object, coverage::no_doubt, -1, &object};
}

bounds_source bounds_writer::source_of_parameters(const std::vector<parameter_slot>& slots) {
  if (context_->kernel != nullptr) {
    const std::optional<int> buffer = context_->kernel->buffer_for(slots);
    if (!buffer) return unknown("its kernel has too many pointers");
    return {source_kind::buffer, coverage::no_doubt, *buffer};
  }
  if (context_->copy == nullptr) {
    return unknown("its function is recursive or variadic, or has callers that give no bounds");
  }
  auto& arguments = context_->copy->bounded_arguments;
  auto known = std::find_if(arguments.begin(), arguments.end(), [&](const auto& each) {
    return !(each.slot < slots.front()) && !(slots.front() < each.slot);
  });
  if (known == arguments.end()) {
    known = arguments.insert(known, {slots.front(), context_->module.counts.new_doubt()});
  }
  return {source_kind::argument, known->doubt, static_cast<int>(known - arguments.begin())};
}

bounds_source bounds_writer::find_source(value address) {
  if (origins_->rank_of(address) == rank::integer) return unknown(from_an_integer);
  if (origins_->rank_of(address) == rank::mixed || is_doubtful_[address.name]) {
    return unknown(from_two_pointers);
  }
  const root* const only = origins_->only_term(address);
  if (only != nullptr && only->what == root::kind::object) return source_of_object(*only);

  // The host sees which of several slots holds a pointer. A function has to ask as it runs.
  std::vector<parameter_slot> slots;
  for (const int term : origins_->terms_of(address)) {
    const root& each = origins_->roots[term];
    if (each.what == root::kind::parameter) slots.push_back(each.slot);
  }
  coverage& counts = context_->module.counts;
  if (!slots.empty() && (context_->kernel != nullptr || only != nullptr)) {
    bounds_source source = source_of_parameters(slots);
    if (slots.size() < origins_->terms_of(address).size()) {
      source.doubt = counts.new_doubt("its pointer may be loaded from memory");
    }
    return source;
  }
  fresh_names& names = context_->names;
  registers_[address.name] = {names.new_register(64), names.new_register(64),
                              names.new_register(64)};
  pending_.push_back(address.name);
  return {source_kind::registers, counts.new_doubt()};
}

std::string bounds_writer::start_of(const root& object, ptx::space space, int bits,
                                    code& out) const {
  const std::string& symbol = context_->body.names[object.name].text;
  std::string start = out.compute(bits, "mov.u" + std::to_string(bits), {symbol});
  if (space == ptx::space::generic) {
    start = out.compute(64, std::string("cvta") + name_of(home_of(object)) + ".u64", {start});
  }
  return out.plus(bits, start, object.start);
}

std::string bounds_writer::owner_of(const bounds_source& source, code& out) {
  if (source.what == source_kind::buffer) {
    const int offset = context_->kernel->kernel.buffers[source.number].table_offset;
    return out.plus(64, address_of_parameter(table_parameter, out), offset);
  }
  const root& object = *source.object;
  described_object described{context_->body.names[object.name].text, object_kind::global,
                             object.bytes};
  if (home_of(object) == ptx::space::local) described.kind = object_kind::frame;
  if (home_of(object) == ptx::space::param) described.kind = object_kind::parameter;
  if (home_of(object) == ptx::space::shared) {
    described.kind = object.bytes == 0 ? object_kind::dynamic_shared : object_kind::shared;
  }
  std::vector<described_object>& objects = context_->module.sites.objects;
  const auto [known, is_new] = context_->module.object_numbers.emplace(
      std::tuple(described.symbol, described.kind, described.bytes), objects.size());
  if (is_new) objects.push_back(described);
  return std::to_string(known->second + 1);
}

bounds bounds_writer::constant_bounds(const bounds_source& source, code& out) {
  if (source.what == source_kind::none) return unbounded();
  if (source.what == source_kind::argument) {
    const int offset = first_bounds_offset + bounds_bytes * source.number;
    return loaded_from(bounds_parameter, offset, context_->entry);
  }
  if (source.what == source_kind::buffer) {
    const auto load = [&](std::size_t field) {
      const int entry = context_->kernel->kernel.buffers[source.number].table_offset;
      return out.compute(64, "ld.param.u64", {address(table_parameter, entry + field)});
    };
    return {load(offsetof(buffer_entry, low)), load(offsetof(buffer_entry, high)),
            owner_of(source, out)};
  }
  const std::string low = start_of(*source.object, ptx::space::generic, 64, out);
  std::string bytes = std::to_string(source.object->bytes);
  if (source.object->bytes == 0) {
    bytes = out.compute(64, "cvt.u64.u32", {out.compute(32, "mov.u32", {"%dynamic_smem_size"})});
  }
  return {low, out.compute(64, "add.s64", {low, bytes}), owner_of(source, out)};
}

bounds bounds_writer::bounds_of(value address, code& out) {
  const bounds_source& source = source_of(address);
  return source.what == source_kind::registers ? registers_[address.name]
                                               : constant_bounds(source, out);
}

std::optional<bounds> bounds_writer::bounds_throughout(value address, const control_flow& flow,
                                                       int loop_number) {
  if (source_of(address).what == source_kind::argument) return bounds_of(address, context_->entry);
  std::set<int> seen{address.name};
  std::set<int> set_outside;
  for (std::vector<int> pending{address.name}; !pending.empty();) {
    const int name = pending.back();
    pending.pop_back();
    if (source_of({name}).what != source_kind::registers) return std::nullopt;
    for (const int position : context_->body.names[name].definitions) {
      const derivation made = origins_->derivation_of(position, name);
      if (!flow.contains(loop_number, flow.block_at(position))) {
        set_outside.insert(name);
      } else if (made.what != derivation::kind::from_a) {
        return std::nullopt;
      } else if (seen.insert(made.a.name).second) {
        pending.push_back(made.a.name);
      }
    }
  }
  if (set_outside.size() != 1) return std::nullopt;
  return registers_[*set_outside.begin()];
}

std::string bounds_writer::directory(int entries) {
  code& entry = context_->entry;
  if (context_->kernel != nullptr) {
    context_->kernel->require_directory(entries);
    return address_of_parameter(directory_parameter, entry);
  }
  if (context_->copy != nullptr) {
    context_->copy->uses_directory = true;
    return entry.compute(64, "ld.param.u64", {address(bounds_parameter, directory_offset)});
  }
  context_->module.uses_empty_directory = true;
  const std::string empty = entry.compute(64, "mov.u64", {context_->module.empty_directory_name()});
  return entry.compute(64, "cvta.global.u64", {empty});
}

// A binary search with no branch. Only a pointer that is still as the launch passed it is found:
// one that merely lies in a buffer may have been moved there from another.
bounds bounds_writer::look_up(const std::string& pointer, int entries, code& out) {
  const auto load = [&](const std::string& entry, std::size_t offset) {
    return out.compute(64, "ld.u64", {address(entry, offset)});
  };
  std::string entry = directory(entries);
  for (std::size_t step = entries / 2 * sizeof(buffer_entry); step >= sizeof(buffer_entry);
       step /= 2) {
    const std::string is_later = out.compute(1, "setp.le.u64", {load(entry, step), pointer});
    entry = out.compute(64, "add.s64", {entry, out.compute(64, "selp.b64", {step, 0, is_later})});
  }
  const bounds listed{load(entry, offsetof(buffer_entry, low)),
                      load(entry, offsetof(buffer_entry, high)), entry};
  const std::string is_equal = out.compute(1, "setp.eq.u64", {load(entry, 0), pointer});
  const std::string is_found = out.compute(1, "setp.ne.and.u64", {listed.high, 0, is_equal});
  return selected(listed, unbounded(), is_found, out);
}

bounds bounds_writer::bounds_of_found(const instruction& i, int name, int doubt, code& out) {
  coverage& counts = context_->module.counts;
  const function& f = context_->body;
  const std::string& pointer = f.names[name].text;
  const value place = i.opcode == "ld" ? i.at(1) : value{};
  if (const auto result = results_.find(f.variable_of(place)); result != results_.end()) {
    counts.add_dependency(doubt, result->second);
    return loaded_from(f.text_of(place), 8, out);
  }

  table_plan* const kernel = context_->kernel;
  const root* const holder = origins_->only_term(place);
  if (kernel != nullptr && holder != nullptr && holder->what == root::kind::object &&
      home_of(*holder) == ptx::space::param) {
    kernel->kernel.indexes_parameters = true;
    return look_up(pointer, kernel->directory_for(table_plan::max_directory_entries), out);
  }
  std::string_view reason = i.opcode == "call" || i.has(".param") ? from_a_call : from_memory;
  if (i.opcode == "mapa") reason = "it is in another block's shared memory";
  if (i.opcode == "mov" || i.opcode == "alloca" || !i.is_understood) reason = from_an_integer;
  counts.add_dependency(doubt, counts.new_doubt(reason));
  if (kernel != nullptr)
    return look_up(pointer, kernel->directory_for(common_directory_entries), out);
  return context_->copy != nullptr ? look_up(pointer, common_directory_entries, out) : unbounded();
}

bounds bounds_writer::bounds_given(int position, int name, int doubt, code& out) {
  using kind = derivation::kind;
  const instruction& i = context_->body.instructions[position];
  const derivation made = origins_->derivation_of(position, name);
  const auto of_source = [&](const bounds_source& source) {
    context_->module.counts.add_dependency(doubt, source.doubt);
    return constant_bounds(source, out);
  };
  const auto of_operand = [&](value v) -> bounds {
    if (v.is_number() && v.number == 0) return of_null();
    context_->module.counts.add_dependency(doubt, source_of(v).doubt);
    return bounds_of(v, out);
  };
  if (made.what == kind::none || (made.what == kind::a_plus_b && made.result == rank::integer)) {
    return of_source(unknown(from_an_integer));
  }
  if (made.what == kind::from_a) return of_operand(made.a);
  if (made.what == kind::a_or_b || made.what == kind::a_plus_b) {
    const bounds a = of_operand(made.a);
    const bounds b = of_operand(made.b);
    return made.what == kind::a_plus_b ? of_sum(a, b, out)
                                       : selected(a, b, context_->body.text_of(i.at(3)), out);
  }
  const root* const given =
      made.what == kind::from_root ? &origins_->roots[made.root_number] : nullptr;
  if (given == nullptr || given->what == root::kind::found)
    return bounds_of_found(i, name, doubt, out);
  return of_source(given->what == root::kind::object ? source_of_object(*given)
                                                     : source_of_parameters({given->slot}));
}

void bounds_writer::write_registers() {
  const function& f = context_->body;
  while (!pending_.empty()) {
    const int name = pending_.back();
    pending_.pop_back();
    const bounds target = registers_[name];
    for (const int position : f.names[name].definitions) {
      const instruction& i = f.instructions[position];
      code out(context_->names);
      const bounds given = bounds_given(position, name, sources_[name].doubt, out);
      const std::string guard = i.is_guarded() ? '@' + f.text_of(i.guard) + ' ' : "";
      for (const auto field : {&bounds::low, &bounds::high, &bounds::owner}) {
        if (target.*field != given.*field)
          out.write(guard + "mov.b64", {target.*field, given.*field});
      }
      context_->texts[position] += '\n' + out.text;
    }
  }
}

}  // namespace faultline_run
