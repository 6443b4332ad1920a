// The names and types of a kernel's parameters, which PTX does not have.
#pragma once

#include <faultline/detail/fault/launch_log.hpp>
#include <vector>

#include "symbols.hpp"

namespace faultline_run {

struct number_type {
  const char* text;  // In the form that Faultline's reports read.
  int bytes;
  faultline::detail::logged_form form;
};

struct known_parameter {
  std::string name;
  const number_type* number = nullptr;   // Its type, if that is one of C++'s numbers.
  const number_type* pointee = nullptr;  // The same for what it points to.
};

inline const number_type* find_number_type(std::string_view name) {
  using form = faultline::detail::logged_form;
  constexpr form with_sign = form::signed_integer;
  constexpr form no_sign = form::unsigned_integer;
  // A symbol has only the built-in names. The others are for a kernel that is extern "C".
  static constexpr number_type types[] = {{"T = float", 4, form::single_real},
                                          {"T = double", 8, form::double_real},
                                          {"T = bool", 1, no_sign},
                                          {"T = char", 1, with_sign},
                                          {"T = signed char", 1, with_sign},
                                          {"T = unsigned char", 1, no_sign},
                                          {"T = short", 2, with_sign},
                                          {"T = unsigned short", 2, no_sign},
                                          {"T = int", 4, with_sign},
                                          {"T = unsigned int", 4, no_sign},
                                          {"T = long", 8, with_sign},
                                          {"T = unsigned long", 8, no_sign},
                                          {"T = long long", 8, with_sign},
                                          {"T = unsigned long long", 8, no_sign},
                                          {"T = unsigned", 4, no_sign},
                                          {"T = size_t", 8, no_sign},
                                          {"T = int32_t", 4, with_sign},
                                          {"T = uint32_t", 4, no_sign},
                                          {"T = int64_t", 8, with_sign},
                                          {"T = uint64_t", 8, no_sign}};
  for (const number_type& each : types) {
    if (name == std::string_view(each.text).substr(4)) return &each;
  }
  return nullptr;
}

// "float const*" and "int", for the symbol of `k(const float*, int)`. Empty if it is not mangled.
inline std::vector<std::string> parameter_types_in(std::string_view symbol) {
  const std::string whole = faultline::detail::demangled(symbol);
  std::vector<std::string> types;
  if (whole.empty() || whole.back() != ')') return types;
  std::size_t end = whole.size() - 1;
  for (std::size_t at = end, depth = 1; depth != 0 && at-- > 0;) {
    depth += std::string_view(">)]}").find(whole[at]) != std::string::npos ? 1 : 0;
    depth -= std::string_view("<([{").find(whole[at]) != std::string::npos ? 1 : 0;
    if (depth > 1 || (depth == 1 && whole[at] != ',')) continue;
    const std::size_t first = at + (depth == 1 ? 2 : 1);
    types.insert(types.begin(), whole.substr(first, end - first));
    end = at;
  }
  return types;
}

inline std::vector<known_parameter> parameters_of(std::string_view symbol, int count,
                                                  const module_notes& notes) {
  const std::string kernel = plain_name(symbol);
  const std::vector<std::string> types = parameter_types_in(symbol);
  std::vector<known_parameter> found;
  for (int position = 0; position < count; ++position) {
    known_parameter& added = found.emplace_back();
    added.name = parameter_name(notes, kernel, position, count);
    const parameter_note* const declared = declared_parameter(notes, kernel, position, count);
    std::string type = types.empty() && declared != nullptr ? declared->type : "";
    if (static_cast<int>(types.size()) == count) type = types[position];
    for (const std::string_view qualifier : {" const", " volatile", " restrict"}) {
      const std::size_t at = type.find(qualifier);
      if (at != std::string::npos) type.erase(at, qualifier.size());
    }
    added.number = find_number_type(type);
    if (!type.empty() && type.back() == '*') {
      added.pointee =
          find_number_type(type.substr(0, type.find_last_not_of(' ', type.size() - 2) + 1));
    }
  }
  return found;
}

}  // namespace faultline_run
