// What the log needs of an operator's schema, which is slow to get and so is read once.
#pragma once

#include <ATen/core/function_schema.h>
#include <ATen/record_function.h>

#include "value_rules.hpp"

namespace faultline_run::operators {

struct operator_facts {
  const char* address = nullptr;  // Of the name in its schema. Each overload has its own.
  std::string name;
  bool is_operator = false;
  bool is_aten = false;
  bool is_empty = false;  // Such as aten::empty_like.
  bool is_in_place = false;
  // True for a view or an empty tensor. If `reshape` or `to` has to copy, it calls another
  // operator.
  bool launches_nothing = false;
  // False if its result is not computed from its inputs' values, and may be uninitialised. So is
  // a collective's, until it has been waited for.
  bool may_make_nans = false;
  // Later results of a forward operator are often scratch space, which it need not fill.
  bool has_only_real_results = false;
  value_rule* rule = nullptr;
  std::vector<std::string> argument_names;
  std::vector<bool> is_out;
  // If it returns nothing, as an optimiser's step does, these are its results.
  std::vector<bool> is_result;
};

inline operator_facts read_facts(const at::RecordFunction& record) {
  operator_facts facts;
  facts.name = facts.address = record.name();
  const auto schema = record.operator_schema();
  if (!schema) return facts;
  const auto has = [&](const char* part) { return facts.name.find(part) != std::string::npos; };
  const auto& results = schema->returns();
  const c10::AliasInfo* const alias = results.empty() ? nullptr : results.front().alias_info();
  facts.is_operator = true;
  facts.is_aten = facts.name.rfind("aten::", 0) == 0;
  facts.is_empty = facts.is_aten && has("empty");
  facts.launches_nothing =
      facts.is_aten && (facts.is_empty || (alias != nullptr && !alias->isWrite()));
  const bool ignores_values =
      has("resize") || has("::set_") || has("_like") || has("::new_") || has("::record_stream");
  facts.may_make_nans = facts.is_aten ? !ignores_values : !has("c10d");
  facts.has_only_real_results = has("backward");
  facts.rule = rule_for(facts.name);
  for (const c10::Argument& argument : schema->arguments()) {
    const bool is_written = argument.alias_info() != nullptr && argument.alias_info()->isWrite();
    facts.argument_names.push_back(argument.name());
    facts.is_in_place |= is_written && !argument.is_out();
    facts.is_out.push_back(argument.is_out());
    facts.is_result.push_back(is_written && results.empty());
  }
  return facts;
}

// Null for most of what is recorded and is no operator, such as an autograd.Function.
inline const operator_facts* facts_of(const at::RecordFunction& record) {
  static lasting_table<operator_facts, 1U << 14> known;
  const std::string_view name = record.name();
  if (name.find(':') == std::string_view::npos || name.find(' ') != std::string_view::npos) {
    return nullptr;
  }
  return known.at(known.find_or_add(
      mixed(name.size(), reinterpret_cast<std::uintptr_t>(name.data())),
      [&](const operator_facts& each) { return each.address == name.data() && each.name == name; },
      [&] { return read_facts(record); }));
}

}  // namespace faultline_run::operators
