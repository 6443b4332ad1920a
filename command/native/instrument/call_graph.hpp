// Which functions of a module call which, from their tokens alone.
#pragma once

#include <cctype>
#include <set>

#include "../ptx/lexer.hpp"

namespace faultline_run {

class call_graph {
 public:
  explicit call_graph(const ptx::module& source) : source_(&source) {
    for (const auto& [name, each] : source.functions) read_body(each);
    for (const std::string_view name : source.aliased) address_taken_.insert(name);
    for (const auto& [name, variable] : source.variables) {
      for (const ptx::term& term : variable.initialiser) {
        if (!term.name.empty()) address_taken_.insert(term.name);
      }
    }
    for (const auto& [name, each] : source.functions) visit(each);
  }

  // Every function that has a body, each after those that it calls, except in a recursion.
  std::vector<const ptx::function*> callees_first;

  bool is_address_taken(std::string_view name) const { return address_taken_.count(name) != 0; }
  bool is_recursive(std::string_view name) const { return recursive_.count(name) != 0; }

  int calls_of(std::string_view name) const {
    const auto found = call_counts_.find(name);
    return found == call_counts_.end() ? 0 : found->second;
  }

  // The kernel, and each function that it may call, whether or not that has a body here.
  std::vector<const ptx::function*> reached_from(const ptx::function& kernel) const {
    std::vector<const ptx::function*> reached{&kernel};
    std::set<std::string_view> seen;
    const auto add = [&](const std::set<std::string_view>& names) {
      for (const std::string_view name : names) {
        const auto found = source_->functions.find(name);
        if (found == source_->functions.end() || found->second.is_kernel) continue;
        if (seen.insert(name).second) reached.push_back(&found->second);
      }
    };
    for (std::size_t n = 0; n < reached.size(); ++n) {
      add(callees_.at(reached[n]->name));
      if (reached[n]->body_text.find(".callprototype") != std::string_view::npos) {
        add(address_taken_);
      }
    }
    return reached;
  }

 private:
  void read_body(const ptx::function& caller) {
    bool is_in_call = false;
    for (ptx::lexer in(caller.body_text, 1); !in.peek().empty();) {
      const std::string_view token = in.take();
      if (token == "call" || token == ";") is_in_call = token == "call";
      const bool may_be_symbol =
          token.size() > 1 ? token[0] != '%' && token[0] != '.' : std::isalpha(token[0]) != 0;
      if (!may_be_symbol || source_->functions.count(token) == 0) continue;
      if (is_in_call) {
        callees_[caller.name].insert(token);
        ++call_counts_[token];
      } else {
        address_taken_.insert(token);
      }
    }
  }

  // It goes as deep as the module's calls do.
  void visit(const ptx::function& caller) {
    const auto [state, is_new] = is_finished_.emplace(caller.name, false);
    if (!is_new && !state->second) recursive_.insert(caller.name);
    if (!is_new) return;
    for (const std::string_view callee : callees_[caller.name])
      visit(source_->functions.at(callee));
    state->second = true;
    if (!caller.body_text.empty()) callees_first.push_back(&caller);
  }

  const ptx::module* source_;
  std::map<std::string_view, std::set<std::string_view>> callees_;
  std::map<std::string_view, int> call_counts_;
  std::map<std::string_view, bool> is_finished_;
  std::set<std::string_view> address_taken_;
  std::set<std::string_view> recursive_;
};

}  // namespace faultline_run
