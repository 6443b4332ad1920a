// Finds in a symbol the name that the source has for it.
#pragma once

#include <faultline/detail/launch/host/kernel_name.hpp>
#include <optional>

#include "source_notes.hpp"

namespace faultline_run {

// "scale", for the symbol of `math::scale<float>(float*)`, and "tile" for a variable of that name
// inside it. A lambda has the name of the function that it is in.
inline std::string plain_name(std::string_view symbol) {
  constexpr std::string_view keyword = "operator";
  constexpr auto none = std::string::npos;
  const std::string whole = faultline::detail::demangled(symbol);
  std::string name;
  bool starts_anew = true;
  int depth = 0;
  for (std::size_t at = 0; at < whole.size(); ++at) {
    const char c = whole[at];
    if (depth == 0 && c == '{') break;  // {lambda(int)#1}
    if (depth == 0 && whole.compare(at, 6, " const") == 0) at += 5;
    if (depth == 0 && starts_anew && whole.compare(at, keyword.size(), keyword) == 0) {
      const std::size_t end = whole.find_first_of("(<", at + keyword.size() + 2);
      name = whole.substr(at, end - at);
      at = end == none ? whole.size() : end - 1;
    } else if (std::string_view("<({[").find(c) != none) {
      ++depth;
    } else if (std::string_view(">)}]").find(c) != none) {
      --depth;
    } else if (depth == 0 && (c == ':' || c == ' ')) {
      starts_anew = true;
    } else if (depth == 0) {
      if (std::exchange(starts_anew, false)) name.clear();
      name += c;
    }
  }
  return name;
}

// The parameter in the declarations that have the kernel's name and, if that is known, its number
// of parameters. Null where those disagree on its name.
inline const parameter_note* declared_parameter(const module_notes& notes,
                                                const std::string& kernel, int position,
                                                std::optional<int> count) {
  const parameter_note* found = nullptr;
  for (const parameter_note* note = notes.parameters; note->kernel != nullptr; ++note) {
    const bool is_same = note->position == position && note->count == count.value_or(note->count);
    if (!is_same || note->kernel != kernel) continue;
    if (found != nullptr && std::string_view(found->name) != note->name) return nullptr;
    found = note;
  }
  return found;
}

inline std::string parameter_name(const module_notes& notes, const std::string& kernel,
                                  int position, std::optional<int> count = {}) {
  const parameter_note* const declared = declared_parameter(notes, kernel, position, count);
  return declared != nullptr ? declared->name : "argument " + std::to_string(position + 1);
}

// The same, for PTX's symbol of a parameter, which is KERNEL_param_POSITION.
inline std::string parameter_name(const module_notes& notes, const std::string& symbol) {
  constexpr std::string_view separator = "_param_";
  const std::size_t at = symbol.rfind(separator);
  if (at == std::string::npos) return symbol;
  const auto position = static_cast<int>(std::strtol(&symbol[at + separator.size()], nullptr, 10));
  return parameter_name(notes, plain_name(symbol.substr(0, at)), position);
}

// "T = float", for a member of with_elements<float> in source_checks/indices.cuh. That is the form
// in which the library's reports read a type.
inline std::string element_type_in(std::string_view symbol) {
  constexpr std::string_view before = "with_elements<";
  const std::string whole = faultline::detail::demangled(symbol);
  const std::size_t start = whole.find(before);
  const std::size_t end = whole.rfind(">::");
  if (start == std::string::npos || end == std::string::npos) return {};
  std::string type = whole.substr(start + before.size(), end - start - before.size());
  if (type.back() == ' ') type.pop_back();
  return "T = " + type + ']';
}

}  // namespace faultline_run
