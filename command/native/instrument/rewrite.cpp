#include "rewrite.hpp"

#include "calls.hpp"
#include "keep_going.hpp"
#include "launch_claims.hpp"
#include "layout.hpp"
#include "source_markers.hpp"

namespace faultline_run {
namespace {

// Faultline's own code needs no checks: a kernel that uses its types keeps their reports.
memory_uses find_memory_uses(const function& f, const place_reader& places) {
  memory_uses uses;
  for (const instruction& i : f.instructions) {
    uses.push_back(places.is_faultlines(i.place) ? std::nullopt : memory_use_of(f, i));
  }
  return uses;
}

void leave_out_shared_memory(memory_uses& uses) {
  for (std::optional<memory_use>& use : uses) {
    if (!use) continue;
    std::vector<access>& all = use->accesses;
    const auto is_shared = [](const access& each) { return each.space == ptx::space::shared; };
    all.erase(std::remove_if(all.begin(), all.end(), is_shared), all.end());
    if (all.empty() && !use->names_global_memory) use.reset();
  }
}

void leave_ignored_unchecked(const function& f, memory_uses& uses, ignore_list& ignored) {
  for (int position = 0; position < f.size(); ++position) {
    std::optional<memory_use>& use = uses[position];
    if (!use || !ignored.has_place(f.instructions[position].place)) continue;
    bool is_global = use->names_global_memory;
    for (const access& each : use->accesses) is_global |= each.space == ptx::space::generic;
    use = memory_use{{}, matched_by_a_pattern, is_global};
  }
}

// A loop that reads what another block may be writing could be waiting for that block to run.
bool may_wait_for_blocks(const function& f, const instruction& i, const memory_use& use) {
  if (!i.is_in_loop || use.accesses.empty() || use.accesses.front().space == ptx::space::shared) {
    return false;
  }
  if (i.opcode == "atom") return !i.defined.empty() && !f.names[i.defined.front()].users.empty();
  return i.opcode == "ld" && (i.has(".volatile") || i.has(".relaxed") || i.has(".acquire"));
}

// "ld.global", or "cp.async.bulk": enough to tell the instructions of one line apart.
std::string short_opcode(const instruction& i) {
  std::string text(i.opcode);
  for (const std::string_view modifier : i.modifiers) {
    if (ptx::find_space(modifier) || is_one_of(modifier, {".async", ".bulk", ".tensor"}))
      text += modifier;
  }
  return text;
}

// `bounds` is null if no access is tested.
void count(module_context& module, const function& f, const memory_uses& uses,
           bounds_writer* bounds, int doubt_of_function) {
  for (int position = 0; position < f.size(); ++position) {
    const std::optional<memory_use>& found = uses[position];
    if (!found) continue;
    const memory_use& use = *found;
    bool is_global = use.names_global_memory;
    int doubt = doubt_of_function;
    if (!use.why_unchecked.empty()) doubt = module.counts.new_doubt(use.why_unchecked);
    for (const access& each : use.accesses) {
      const bounds_source source =
          bounds != nullptr ? bounds->source_of(each.base) : bounds_source{};
      doubt = module.counts.either(doubt, source.doubt);
      is_global |=
          each.space == ptx::space::generic &&
          (source.object == nullptr || bounds->home_of(*source.object) == ptx::space::global);
    }
    const instruction& i = f.instructions[position];
    module.counts.count(f.source.name, reported_place(module.sites, i.place), is_global,
                        short_opcode(i), doubt);
  }
}

// Returns the instructions with their checks, and then the blocks that those branch to. `bounds` is
// null if there is no group.
std::string with_checks(function_context& context, prover& proofs, const std::vector<group>& groups,
                        bounds_writer* bounds, report_writer& report) {
  const bool keeps_going = context.module.options.keeps_going;
  const std::vector<index_check> none;
  std::vector<check> checks = all_checks(groups, keeps_going ? none : proofs.index_checks);
  const std::vector<loop_test> loops = keeps_going
                                           ? std::vector<loop_test>(proofs.values.flow.loops.size())
                                           : test_loops(context, bounds, proofs, checks);
  if (bounds != nullptr) bounds->write_registers();

  test_writer tests(context, bounds, report);
  wave_writer waves(context, tests, loops);
  layout_request request{context, proofs, checks, loops, {}};
  if (keeps_going) {
    request.write_in_place = [&](const wave& given) {
      std::vector<const group*> tested;
      tested.reserve(given.checks.size());
      for (const treated_check& each : given.checks) tested.push_back(each.what->accesses);
      return skipping_if_wrong(context, tests, report, tested);
    };
  }
  const std::string text = lay_out(request, waves);
  return text + waves.cold_blocks;
}

std::string with_tests_of_accesses(function_context& context, const memory_uses& uses,
                                   prover& proofs, report_writer& report,
                                   const rewrite_request& request, rewritten_body& result) {
  const function& f = context.body;
  const origins found(f, uses, find_exchanges(f, context.module.options.is_triton));
  bounds_writer bounds(context, found);
  const std::vector<const function_copy*> called = redirect_calls(context, bounds);
  return_bounds(context, found, bounds);
  const bool keeps_going = context.module.options.keeps_going;
  const std::vector<group> groups = find_groups(f, uses, found, bounds, proofs, !keeps_going);
  if (request.doubt) count(context.module, f, uses, &bounds, *request.doubt);

  result.needs_bounds = !groups.empty() || !called.empty();
  for (const function_copy* each : called) result.may_wait_for_blocks |= each->may_wait_for_blocks;
  if (context.kernel != nullptr) {
    // A directive such as .blocksareclusters changes what a launch's sizes mean.
    const bool may_prove = !keeps_going && called.empty() && f.source.unknown_directive.empty();
    std::optional<launch_proof>& proof = context.kernel->proof;
    if (!may_prove || !proof || !add_claims(groups, proofs, *proof)) proof.reset();
  }
  return with_checks(context, proofs, groups, &bounds, report);
}

}  // namespace

rewritten_body rewrite(module_context& module, const rewrite_request& request) {
  const bool is_copy = request.kernel != nullptr || request.copy != nullptr;
  const function f(module.source, request.source, module.places, is_copy);
  memory_uses uses = find_memory_uses(f, module.places);
  if (module.options.is_triton) leave_out_shared_memory(uses);
  function_context context{module, f, request.kernel, request.copy, {}};
  rewritten_body result;
  for (int position = 0; position < f.size(); ++position) {
    const instruction& i = f.instructions[position];
    context.texts.push_back(i.text);
    result.sets_registers |= i.opcode == "setmaxnreg";
    if (const auto& use = uses[position])
      result.may_wait_for_blocks |= may_wait_for_blocks(f, i, *use);
  }
  leave_ignored_unchecked(f, uses, module.ignored);
  report_writer report(context);
  result.has_index_checks = replace_source_markers(context, uses, report);

  const control_flow flow(f);
  formulas pool;
  register_values values(f, flow, pool);
  prover proofs(values, request.kernel);
  std::string text;
  if (request.tests_accesses) {
    text = with_tests_of_accesses(context, uses, proofs, report, request, result);
  } else {
    if (request.doubt) count(module, f, uses, nullptr, *request.doubt);
    text = with_checks(context, proofs, {}, nullptr, report);
  }
  text += report.text();
  result.text = "{\n" + f.declarations + context.names.declarations() + report.declarations() +
                context.entry.text + text + '}';
  return result;
}

}  // namespace faultline_run
