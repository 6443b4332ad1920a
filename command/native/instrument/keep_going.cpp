#include "keep_going.hpp"

namespace faultline_run {
namespace {

void zero_results(const function& f, const instruction& i, code& out) {
  for (const int name : i.defined) {
    const name_info& result = f.names[name];
    if (result.bits == 8) {
      out.write("cvt.u8.u32", {result.text, out.compute(32, "mov.u32", {0})});
    } else if (result.bits == 128) {
      const std::string half = out.compute(64, "mov.u64", {0});
      out.write("mov.b128", {result.text, '{' + half, half + '}'});
    } else {
      out.write(result.bits == 1 ? "mov.pred" : "mov.b" + std::to_string(result.bits),
                {result.text, 0});
    }
  }
}

// The result of `cp.async [to], [from], size` is in shared memory.
void zero_destination(const function& f, const instruction& copy, code& out) {
  const value to = copy.at(0);
  for (std::int64_t offset = 0; offset < copy.at(2).number; offset += 4) {
    out.write("st.shared.b32", {address(f.text_of({to.name}), to.number + offset), 0});
  }
}

}  // namespace

std::string skipping_if_wrong(function_context& context, test_writer& tests, report_writer& report,
                              const std::vector<const group*>& groups) {
  const int position = groups.front()->position;
  const instruction& i = context.body.instructions[position];
  code out(context.names);
  std::vector<std::string> fails;
  std::string any_fails;
  for (const group* g : groups) {
    fails.push_back(tests.test(*g, "", out, out));
    any_fails =
        any_fails.empty() ? fails.back() : out.compute(1, "or.pred", {any_fails, fails.back()});
  }
  // All the lanes of a warp must run such an instruction, or none.
  if (i.has(".aligned")) any_fails = out.compute(1, "vote.sync.any.pred", {any_fails, -1});
  const std::string right = out.new_label();
  const std::string after = out.new_label();
  out.write("@!" + any_fails + " bra", {right});

  for (std::size_t n = 0; n < groups.size(); ++n) {
    code own(context.names);
    const std::string next = own.new_label();
    own.write("@!" + fails[n] + " bra", {next});
    report.record_and_return(test_writer::described(*groups[n]), tests.record_of(*groups[n], own),
                             own);
    own.label(next);
    out.text += own.text;
  }
  code instead(context.names);
  zero_results(context.body, i, instead);
  // Other threads wait for what it signals on an mbarrier, and would hang without it.
  if (uses_an_mbarrier(i)) {
    instead.write("call", {context.module.trap_name(), "()"});
  } else if (i.opcode == "cp" && !i.has(".bulk")) {
    if (groups.front()->shared.bytes.is_write) instead.write('@' + fails.front() + " bra", {after});
    zero_destination(context.body, i, instead);
  }
  instead.write("bra", {after});
  // The code that follows a loaded pointer's bounds comes after the instruction, and always runs.
  return out.text + instead.text + right + ":\n" + i.text + '\n' + after + ":\n" +
         context.texts[position].substr(i.text.size());
}

}  // namespace faultline_run
