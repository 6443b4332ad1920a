#include "calls.hpp"

#include <set>

namespace faultline_run {
namespace {

constexpr const char* bounds_argument = "faultline_argument";

// call (result), function, (arguments)
struct call_parts {
  std::vector<value> results;
  value callee;
  std::vector<value> arguments;
};

call_parts parts_of(const instruction& call) {
  call_parts parts;
  for (const operand& each : call.operands) {
    if (each.form == ptx::operand::shape::list) {
      (parts.callee.is_number() ? parts.results : parts.arguments) = each.values;
    } else if (parts.callee.is_number()) {
      parts.callee = each.values.front();
    }
  }
  return parts;
}

// The 64-bit value that an instruction stores at an offset of a parameter, if it stores one there.
std::optional<value> stored_at(const instruction& store, std::int64_t offset) {
  if (store.opcode != "st" || store.operands.size() != 2 || store.is_guarded()) return std::nullopt;
  if (store.type() == nullptr || store.type()->bits != 64) return std::nullopt;
  std::int64_t at = store.at(0).number;
  for (const value lane : store.operands[1].values) {
    if (at == offset) return lane;
    at += 8;
  }
  return std::nullopt;
}

void store_bounds(const bounds& given, const std::string& parameter, int offset, code& out) {
  for (const std::string* field : {&given.low, &given.high, &given.owner}) {
    out.write("st.param.b64", {address(parameter, offset), *field});
    offset += 8;
  }
}

class call_writer {
 public:
  call_writer(function_context& context, bounds_writer& writer)
      : context_(context), f_(context.body), writer_(writer) {}

  std::string redirected(const instruction& call, const call_parts& parts,
                         const function_copy& copy) {
    code before(context_.names);
    code stores(context_.names);
    const std::string directory =
        copy.uses_directory ? writer_.directory(common_directory_entries) : "0";
    stores.write("st.param.b64", {address(bounds_argument, directory_offset), directory});
    stores.write("st.param.b64",
                 {address(bounds_argument, call_path_offset), path_through(call, copy, before)});
    int offset = first_bounds_offset;
    for (const function_copy::argument& each : copy.bounded_arguments) {
      const bounds given = bounds_of_argument(parts.arguments[each.slot.parameter], each, before);
      store_bounds(given, bounds_argument, offset, stores);
      offset += bounds_bytes;
    }

    std::string text = before.text + "{\n.param .align 8 .b8 " + bounds_argument + '[' +
                       std::to_string(copy.parameter_bytes()) + "];\n" + stores.text;
    if (call.is_guarded()) text += '@' + f_.text_of(call.guard) + ' ';
    text += call.has(".uni") ? "call.uni " : "call ";
    if (!parts.results.empty()) text += '(' + f_.text_of(parts.results.front()) + "), ";
    text += copy.symbol + ", (";
    for (const value argument : parts.arguments) text += f_.text_of(argument) + ", ";
    return text + bounds_argument + ");\n}";
  }

 private:
  std::string path_through(const instruction& call, const function_copy& copy, code& out) {
    described_function& callee = context_.module.sites.functions[copy.number];
    callee.calls.push_back({call.place, context_.number()});
    const std::string shifted =
        out.compute(64, "shl.b64", {context_.call_path(), callee.path_bits});
    return out.compute(64, "or.b64", {shifted, callee.calls.size()});
  }

  bounds bounds_of_argument(value parameter, const function_copy::argument& wanted, code& out) {
    coverage& counts = context_.module.counts;
    for (const int position : f_.names[parameter.name].users) {
      const std::optional<value> given = stored_at(f_.instructions[position], wanted.slot.offset);
      if (!given) continue;
      if (given->is_number() && given->number == 0) return bounds_writer::of_null();
      counts.add_dependency(wanted.doubt, writer_.source_of(*given).doubt);
      return writer_.bounds_of(*given, out);
    }
    counts.set_reason(wanted.doubt, "its pointer is passed in pieces");
    return bounds_writer::unbounded();
  }

  function_context& context_;
  const function& f_;
  bounds_writer& writer_;
};

}  // namespace

std::string bounded_result(std::string_view name) {
  return ".param .align 8 .b8 " + std::string(name) + '[' + std::to_string(8 + bounds_bytes) + ']';
}

std::vector<const function_copy*> redirect_calls(function_context& context, bounds_writer& writer) {
  const function& f = context.body;
  std::vector<const function_copy*> called;
  std::set<const ptx::variable*> bounded_results;
  for (int position = 0; position < f.size(); ++position) {
    const instruction& call = f.instructions[position];
    const call_parts parts = call.opcode == "call" ? parts_of(call) : call_parts{};
    if (parts.callee.is_number()) continue;
    const auto found = context.module.copies.find(f.names[parts.callee.name].text);
    if (found == context.module.copies.end()) continue;
    const function_copy& copy = found->second;
    const auto is_declared = [&](value v) {
      return !v.is_number() && f.names[v.name].is_in_braces;
    };
    const std::size_t expected = context.module.source.functions.at(found->first).parameters.size();
    if (parts.arguments.size() != expected || (copy.returns_bounds && parts.results.empty()) ||
        !std::all_of(parts.arguments.begin(), parts.arguments.end(), is_declared) ||
        !std::all_of(parts.results.begin(), parts.results.end(), is_declared)) {
      context.module.counts.set_reason(copy.doubt, "a call of its function is not in nvcc's form");
      continue;
    }
    context.texts[position] = call_writer(context, writer).redirected(call, parts, copy);
    called.push_back(&copy);
    if (!copy.returns_bounds) continue;
    bounded_results.insert(f.variable_of(parts.results.front()));
    writer.add_bounded_result(f.variable_of(parts.results.front()), copy.result_doubt);
  }
  for (int position = 0; position < f.size(); ++position) {
    const ptx::variable* const declared = f.instructions[position].declared;
    if (bounded_results.count(declared) != 0) {
      context.texts[position] = bounded_result(declared->name) + ';';
    }
  }
  return called;
}

void return_bounds(function_context& context, const origins& found, bounds_writer& writer) {
  const function& f = context.body;
  const std::vector<ptx::variable>& results = f.source.results;
  if (context.copy == nullptr || results.size() != 1 || results.front().bytes != 8) return;
  const auto result = std::find_if(f.names.begin(), f.names.end(), [&](const name_info& each) {
    return each.variable != nullptr && !each.is_in_braces && each.text == results.front().name;
  });
  if (result == f.names.end()) return;
  std::map<int, value> returned;
  bool may_be_pointer = false;
  for (const int position : result->users) {
    const std::optional<value> stored = stored_at(f.instructions[position], 0);
    if (!stored) return;
    returned[position] = *stored;
    may_be_pointer |= found.rank_of(*stored) != rank::integer;
  }
  if (!may_be_pointer) return;

  coverage& counts = context.module.counts;
  context.copy->returns_bounds = true;
  context.copy->result_doubt = counts.new_doubt();
  for (const auto& [position, pointer] : returned) {
    code out(context.names);
    counts.add_dependency(context.copy->result_doubt, writer.source_of(pointer).doubt);
    const bounds given = writer.bounds_of(pointer, out);
    store_bounds(given, result->text, 8, out);
    context.texts[position] += '\n' + out.text;
  }
}

}  // namespace faultline_run
