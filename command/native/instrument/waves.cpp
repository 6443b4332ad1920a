#include "waves.hpp"

namespace faultline_run {

std::string wave_writer::texts_at(const std::vector<int>& positions) const {
  std::string text;
  for (const int position : positions) text.append(context_.texts[position]).append("\n");
  return text;
}

std::string wave_writer::any_fails(const wave& given, code& out, code& steady) {
  std::set<std::string> predicates;
  for (const treated_check& each : given.checks) {
    if (each.how == treatment::behind_flag) {
      predicates.insert(loops_[each.what->covering_loop].flag);
    } else if (const index_check* const index = each.what->index) {
      const std::string& name = context_.body.names[index->fails.name].text;
      predicates.insert(index->fails.is_negated ? out.compute(1, "not.pred", {name}) : name);
    }
  }
  std::string any;
  for (const std::string& each : predicates)
    any = any.empty() ? each : out.compute(1, "or.pred", {any, each});
  for (const treated_check& each : given.checks) {
    if (each.how == treatment::tested && each.what->accesses != nullptr) {
      any = tests_.test(*each.what->accesses, any, out, steady);
    }
  }
  return any;
}

// It makes the checks in their order. With no way back, the last is the one if no other is.
std::string wave_writer::find_failure(const wave& given, const std::string& way_back) {
  code out(context_.names);
  std::string reports;
  for (auto next = given.checks.begin(); next != given.checks.end();) {
    std::string report;
    std::vector<const group*> groups;
    const index_check* const index = next->what->index;
    if (index != nullptr) {
      report = texts_at(next++->before_report);
      report.append("bra ").append(block_label(index->failing_block)).append(";\n");
    } else {
      for (; next != given.checks.end() && next->what->index == nullptr; ++next)
        groups.push_back(next->what->accesses);
      report = tests_.report_failure(groups);
    }
    if (next == given.checks.end() && way_back.empty())
      return out.text.append(report).append(reports);
    std::string fails = index != nullptr ? context_.body.text_of(index->fails) : "";
    for (const group* g : groups) fails = tests_.test(*g, fails, out, out);
    const std::string label = out.new_label();
    out.write('@' + fails + " bra", {label});
    reports.append(label).append(":\n").append(report);
  }
  out.write("bra", {way_back});
  return out.text + reports;
}

std::string wave_writer::write(const wave& given, bool is_hot) {
  code out(context_.names);
  out.text = texts_at(given.moved);
  const std::string label = out.new_label();
  out.write('@' + any_fails(given, out, is_hot ? context_.entry : out) + " bra", {label});
  const auto has_flag = [](const treated_check& each) {
    return each.how == treatment::behind_flag;
  };
  std::string way_back;
  if (std::any_of(given.checks.begin(), given.checks.end(), has_flag))
    out.label(way_back = out.new_label());
  cold_blocks += label + ":\n" + texts_at(given.repeated) + find_failure(given, way_back);
  return out.text;
}

}  // namespace faultline_run
