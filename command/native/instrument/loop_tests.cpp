#include "loop_tests.hpp"

#include <memory>

#include "loop_limits.hpp"
#include "values/formula_writer.hpp"

namespace faultline_run {
namespace {

// What is left over from unrolling is too short to be worth a test.
constexpr std::int64_t least_last_pass = 3;
constexpr std::size_t max_loops_tried = 4;  // For one check, of those around it.
constexpr int max_instructions_copied = 2000;

// Whether other threads must run the very same instruction, or may rely on running it together.
bool joins_threads(const instruction& i) {
  return i.has(".sync") || i.has(".aligned") || i.has(".volatile") ||
         is_one_of(i.opcode, {"bar", "barrier", "call", "activemask", "mbarrier", "tcgen05"});
}

bool can_copy(const function& f, const control_flow& flow, const loop& given) {
  int count = 0;
  for (const int number : given.blocks) {
    for (int position = flow.blocks[number].begin; position < flow.blocks[number].end; ++position) {
      const instruction& i = f.instructions[position];
      if (joins_threads(i) || i.is_in_braces || !i.is_understood || i.opcode == "brx") return false;
      count += i.opcode.empty() ? 0 : 1;
    }
  }
  return !given.has_inner_loops && count <= max_instructions_copied;
}

// A test holds for the first pass only, so each way back has to be one that can be sent past it.
bool has_plain_latches(const control_flow& flow, const loop& given) {
  return std::all_of(given.latches.begin(), given.latches.end(), [&](int latch) {
    const block& b = flow.blocks[latch];
    return !b.has_unknown_targets && (b.target == given.header || b.following == given.header);
  });
}

// The loops around a position whose tests could pay, the outermost first.
std::vector<int> loops_to_try(int position, const control_flow& flow,
                              const std::vector<std::int64_t>& last_passes) {
  std::vector<int> found;
  for (int n = flow.loop_at(position); n != no_loop && found.size() < max_loops_tried;
       n = flow.loops[n].parent) {
    if (last_passes[n] >= least_last_pass && has_plain_latches(flow, flow.loops[n]))
      found.insert(found.begin(), n);
  }
  return found;
}

loop_test test_of(loop_limits& limits, bool may_copy, formulas& pool, fresh_names& names) {
  code ahead(names);
  formula_writer writer(pool, ahead);
  const std::optional<formula_id> may_fail =
      may_copy || !limits.has_masks() ? limits.may_fail() : std::nullopt;
  loop_test test{may_copy && may_fail, {}, {}, names.new_register(1)};
  if (may_fail) {
    const std::string result = writer.register_with(*may_fail);
    if (test.is_copied) {
      test.flag = result;
    } else {  // The result may be one of the kernel's own registers, which the loop could change.
      ahead.write("mov.pred", {test.flag, result});
    }
  } else {
    const std::string left = ahead.compute(32, "mov.u32", {writer.text_of(limits.safe_passes())});
    code each_pass(names);
    each_pass.write("setp.eq.u32", {test.flag, left, 0});
    each_pass.write("@!" + test.flag + " add.s32", {left, left, -1});
    test.each_pass = each_pass.text;
  }
  test.ahead = ahead.text;
  return test;
}

}  // namespace

std::vector<loop_test> test_loops(function_context& context, bounds_writer* bounds, prover& proofs,
                                  std::vector<check>& checks) {
  const control_flow& flow = proofs.values.flow;
  const std::vector<std::int64_t> last_passes = proofs.narrower.last_passes();
  std::vector<std::unique_ptr<loop_limits>> limits(flow.loops.size());
  // For each loop, those whose tests cover the checks directly inside it.
  std::vector<std::set<int>> covering(flow.loops.size());
  std::vector<bool> covers_any(flow.loops.size());
  for (check& each : checks) {
    for (const int n : loops_to_try(each.position, flow, last_passes)) {
      if (!limits[n])
        limits[n] = std::make_unique<loop_limits>(context, bounds, proofs, n, last_passes);
      if (!limits[n]->add(each)) continue;
      each.covering_loop = n;
      covering[flow.loop_at(each.position)].insert(n);
      covers_any[n] = true;
      break;
    }
  }

  std::vector<loop_test> tests(flow.loops.size());
  for (int n = 0; n < static_cast<int>(tests.size()); ++n) {
    loop_test& test = tests[n];
    const bool may_copy = !covering[n].empty() && can_copy(context.body, flow, flow.loops[n]);
    test.is_copied = may_copy;
    if (covers_any[n]) test = test_of(*limits[n], may_copy, proofs.values.pool, context.names);
    if (!test.is_copied) continue;
    // The checked copy also runs if an outer loop's test has failed.
    code ahead(context.names);
    for (const int outer : covering[n]) {
      const std::string& other = tests[outer].flag;
      if (outer != n)
        test.flag = test.exists() ? ahead.compute(1, "or.pred", {test.flag, other}) : other;
    }
    test.ahead += ahead.text;
  }
  return tests;
}

}  // namespace faultline_run
