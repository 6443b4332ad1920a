// Finds what each address was made from: its *root*.
//
// PTX has no pointer type. So each value gets a rank, and in a sum the term of higher rank is the
// one whose bounds the sum keeps. The order of instructions is ignored: a register is either one
// value, or the copies that merge several, and what holds for all its definitions holds everywhere.
#pragma once

#include "body/accesses.hpp"
#include "exchanges.hpp"

namespace faultline_run {

enum class rank : std::uint8_t {
  integer,
  maybe_pointer,  // Any 64 bits that come from outside the function.
  pointer,        // It is a variable's address, or is used as an address somewhere.
  mixed,          // A pointer was subtracted from it, or it is the sum of two. It has no bounds.
};

struct root {
  enum class kind : std::uint8_t {
    parameter,  // Eight bytes of the function's parameters.
    object,     // A variable, or one object of the local frame.
    found,      // A value from memory or from a call, which is a new one each time.
  };

  kind what = kind::found;
  parameter_slot slot;
  int name = -1;           // For an object: its variable,
  std::int64_t start = 0;  // where in that it starts,
  std::int64_t bytes = 0;  // and its size, which is 0 if that is not a constant.
  bool is_pointer = false;
};

// How one definition of a register gets its bounds.
struct derivation {
  enum class kind : std::uint8_t {
    none,          // It is an integer, or is mixed.
    from_root,     // It is `root_number` itself.
    from_a,        // It is `a`, plus or minus integers.
    a_or_b,        // It is selected from the two.
    a_plus_b,      // Either may be the pointer.
    other_thread,  // It is the `a` of another thread, or another value that is sent with that.
  };

  kind what = kind::none;
  rank result = rank::integer;
  value a;
  value b;
  int root_number = -1;
};

class origins {
 public:
  origins(const function& f, const memory_uses& uses, exchanges received);

  std::vector<root> roots;

  rank rank_of(value v) const { return v.is_number() ? rank::integer : ranks_[v.name]; }
  // The roots that are terms of a value on every path. Empty if it has none, or chooses among some.
  const std::vector<int>& terms_of(value v) const;
  // The one term, if there is just one.
  const root* only_term(value v) const;
  derivation derivation_of(int position, int name) const;
  // What other threads may have sent to the instruction. Empty for most.
  const std::vector<value>& sent_to(int position) const;
  bool starts_frame_object(const instruction& i) const;

  // Calls update(position, name) for each definition of a wide register, and again for the users of
  // each register for which that returns true.
  template <class Update>
  void settle(Update update) const;

 private:
  struct term_set {
    enum class state : std::uint8_t { not_yet_known, listed, is_an_integer };

    state what = state::not_yet_known;
    std::vector<int> roots;
  };

  int add_root(const root& added);
  void find_variables();
  void find_frame_objects();
  void find_loaded_roots();
  derivation arithmetic_derivation(int position) const;
  derivation sum_of(value a, value b) const;
  void settle_ranks();
  void mark_pointers(const memory_uses& uses);
  void settle_terms();
  term_set terms_given(const derivation& made) const;
  bool find_distances();

  const function* f_;
  std::vector<rank> ranks_;
  std::vector<term_set> terms_;
  std::unordered_map<int, int> root_of_variable_;
  std::map<std::pair<int, int>, int> root_defined_;  // By position and register.
  exchanges received_;
  std::unordered_map<int, std::vector<int>>
      receivers_of_;               // Their positions, by the sent register.
  std::vector<bool> is_distance_;  // By position.
};

template <class Update>
void origins::settle(Update update) const {
  std::vector<bool> is_pending(f_->size(), true);
  std::vector<int> pending(f_->size());
  for (int position = 0; position < f_->size(); ++position) pending[position] = position;
  const auto add_all = [&](const std::vector<int>& positions) {
    for (const int position : positions) {
      if (!is_pending[position]) pending.push_back(position);
      is_pending[position] = true;
    }
  };
  for (std::size_t next = 0; next < pending.size(); ++next) {
    const int position = pending[next];
    is_pending[position] = false;
    for (const int name : f_->instructions[position].defined) {
      if (f_->names[name].bits < 32 || !update(position, name)) continue;
      add_all(f_->names[name].users);
      if (const auto sent = receivers_of_.find(name); sent != receivers_of_.end())
        add_all(sent->second);
    }
  }
}

}  // namespace faultline_run
