// Writes the PTX that computes a formula, ahead of a loop.
#pragma once

#include "../body/code.hpp"
#include "formulas.hpp"

namespace faultline_run {

class formula_writer {
 public:
  formula_writer(formulas& pool, code& out) : pool_(pool), out_(out) {}

  // A register or a number. Each leaf must have a source, and no value may have 8 or 16 bits.
  std::string text_of(formula_id x);
  std::string register_with(formula_id x);

 private:
  std::string computed(formula_id x);
  std::string of_leaf(formula_id x);
  std::string of_sum(const formula& given);
  std::optional<std::string> of_comparison(formula_id x, const char* joined = "",
                                           formula_id other = -1);
  std::string of_logic(const formula& given);

  formulas& pool_;
  code& out_;
  std::unordered_map<formula_id, std::string> texts_;
};

}  // namespace faultline_run
