// Resolves the names in one function, and lays out its frame as they are first used.
#pragma once

#include "machine/module.hpp"

namespace emulator {

class symbols {
 public:
  symbols(function& target, module& owner);

  function& target() const { return *target_; }
  module& owner() const { return *owner_; }

  // Names are looked up as seen from this statement.
  void move_to(std::size_t statement);

  slot constant(u64 value);
  slot sink() const { return sink_; }
  slot destination(const ptx::term& term);
  // A register, a literal, or the address of a variable or function.
  slot source(const ptx::term& term, const type& as);

  const ptx::variable* find(std::string_view name) const;
  bool is_predicate(std::string_view name) const;
  frame_variable storage(const ptx::variable& declared, u64 index = 0);

  // Distances in instructions from the statement after this one.
  s64 label(std::string_view name) const;
  std::vector<s64> branch_targets(std::string_view name) const;

 private:
  template <class Member>
  const typename Member::mapped_type* look_up(Member ptx::scope::* table,
                                              std::string_view name) const;
  // A register's declaration, or null, and its number within that declaration.
  std::pair<const ptx::variable*, u64> declaration_of(std::string_view name) const;
  std::optional<slot> find_register(std::string_view name);
  slot frame_address(const ptx::variable& declared);
  slot allocate(u64 bytes);

  function* target_;
  module* owner_;
  std::size_t statement_ = 0;
  std::size_t scope_ = 0;
  slot sink_;
  std::map<u64, slot> constants_;
  std::map<std::pair<const ptx::variable*, u64>, slot> storage_;
};

}  // namespace emulator
