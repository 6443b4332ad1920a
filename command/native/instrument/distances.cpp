#include "distances.hpp"

namespace faultline_run {
namespace {

// A value's traits: each is set if it may be true on some path.
constexpr unsigned is_generic = 1;  // It is not an address in one state space.
constexpr unsigned has_two_terms = 2;
constexpr unsigned has_subtracted_term = 4;
constexpr unsigned has_distance = 8;

bool is_doubtful(unsigned traits) {
  constexpr unsigned both = has_two_terms | has_subtracted_term;
  return (traits & has_distance) != 0 || (traits & both) == both;
}

class trait_finder {
 public:
  trait_finder(const function& f, const origins& found)
      : traits(f.names.size()), f_(f), origins_(found) {
    found.settle([&](int position, int name) {
      const unsigned before = traits[name];
      traits[name] |= traits_given(position, name);
      return traits[name] != before;
    });
  }

  std::vector<unsigned> traits;

 private:
  unsigned of(value v) const { return v.is_number() ? 0 : traits[v.name]; }
  bool is_term(value v) const { return origins_.rank_of(v) != rank::integer; }

  bool is_in_a_space(value v) const {
    return origins_.rank_of(v) == rank::pointer && (of(v) & is_generic) == 0;
  }

  unsigned of_negated(value v) const {
    return (of(v) & ~is_generic) | (is_term(v) ? has_subtracted_term : 0U);
  }

  unsigned of_sum(value a, value b) const {
    if (is_in_a_space(a)) return of(a);
    if (is_in_a_space(b)) return of(b);
    return of(a) | of(b) | (is_term(a) && is_term(b) ? has_two_terms : 0U);
  }

  unsigned traits_given(int position, int name) const {
    const instruction& i = f_.instructions[position];
    const derivation made = origins_.derivation_of(position, name);
    if (made.what == derivation::kind::from_root) {
      return origins_.roots[made.root_number].what == root::kind::object ? 0U : is_generic;
    }
    if (made.result == rank::mixed) return has_distance;
    if (made.what == derivation::kind::other_thread) {
      unsigned all = 0;
      for (const value sent : origins_.sent_to(position)) all |= of(sent);
      return all;
    }
    if (!i.is_integer_arithmetic() || f_.names[name].bits != 64) return of(made.a);
    if (i.opcode == "cvta") {
      if (!i.has(".to")) return of(made.a) | is_generic;
      return is_doubtful(of(made.a)) ? has_distance : 0U;
    }
    if (i.opcode == "neg" || i.opcode == "not") return of_negated(i.at(1));
    if (made.what != derivation::kind::none) {
      if (i.opcode == "selp") return of(made.a) | of(made.b);
      if (i.opcode != "sub" && i.opcode != "mad") return of_sum(made.a, made.b);
      if (is_in_a_space(made.a)) return of(made.a);
      if (i.opcode == "sub") return of(made.a) | of_negated(i.at(2));
    }
    // A distance that is scaled or masked is one still.
    unsigned all = of(made.a);
    for (const int used : i.used) all |= i.opcode == "sub" ? 0U : traits[used] & has_distance;
    return all;
  }

  const function& f_;
  const origins& origins_;
};

}  // namespace

std::vector<bool> find_doubtful_sums(const function& f, const origins& found) {
  std::vector<bool> doubtful;
  for (const unsigned traits : trait_finder(f, found).traits) {
    doubtful.push_back(is_doubtful(traits));
  }
  return doubtful;
}

}  // namespace faultline_run
