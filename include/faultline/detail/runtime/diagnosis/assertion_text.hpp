// Finds the condition and each value's expression in the source text of a FAULTLINE_ASSERT.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <faultline/detail/core/compiler.hpp>

namespace faultline::detail {

inline bool is_decimal_digit(char c) { return c >= '0' && c <= '9'; }

inline bool is_word_character(char c) {
  return is_decimal_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' ||
         c == '$' || (c & 0x80) != 0;
}

// `text` starts at the quote of "delimiter(...)delimiter".
FAULTLINE_COLD size_t raw_string_length(std::string_view text) {
  const std::string closing = ')' + std::string(text.substr(1, text.find('(') - 1)) + '"';
  const size_t at = text.find(closing);
  return at == std::string_view::npos ? text.size() : at + closing.size();
}

// The first token of `text`. It is only exact enough to find commas and brackets. The text may have
// been cut, and an unclosed literal then runs to its end.
FAULTLINE_COLD std::string_view first_token(std::string_view text) {
  const char lead = text.front();
  size_t end = 1;
  if (lead == '"' || lead == '\'') {
    while (end < text.size() && text[end] != lead) end += text[end] == '\\' ? 2 : 1;
    return text.substr(0, end + 1);
  }
  if (is_word_character(lead)) {
    const bool is_number = is_decimal_digit(lead);  // Here a ' separates digits: 0xff'ff.ff'ffp0.
    const auto continues = [&](char c) {
      return is_word_character(c) || (is_number && (c == '\'' || c == '.'));
    };
    while (end < text.size() && continues(text[end])) ++end;
    const std::string_view name = text.substr(0, end);
    const bool is_raw =
        name == "R" || name == "LR" || name == "uR" || name == "UR" || name == "u8R";
    if (is_raw && text.substr(end, 1) == "\"") end += raw_string_length(text.substr(end));
    return text.substr(0, end);
  }
  const std::string_view pair = text.substr(0, 2);
  return pair == "->" || pair == "<<" || pair == "<=" || pair == ">=" ? pair : text.substr(0, 1);
}

// The positions of the commas between the macro's arguments. The preprocessor splits off the
// condition, and respects only parentheses. The compiler splits the values, so commas in a{1, 2}
// and f<1, 2>() do not count there.
FAULTLINE_COLD std::vector<size_t> separating_commas(std::string_view text) {
  struct bracket {
    char opening;
    size_t commas_before;
  };
  std::vector<size_t> commas;
  std::vector<bracket> brackets;
  const auto is_in_angles = [&] { return !brackets.empty() && brackets.back().opening == '<'; };
  const auto close_bracket = [&] {
    commas.resize(brackets.back().commas_before);
    brackets.pop_back();
  };
  bool in_values = false;
  for (size_t at = 0; at < text.size();) {
    const std::string_view token = first_token(text.substr(at));
    const char before = at > 0 ? text[at - 1] : ' ';
    if (token == ",") {
      commas.push_back(at);
      in_values = in_values || brackets.empty();
    } else if (token == "(" || (in_values && (token == "[" || token == "{"))) {
      brackets.push_back({token.front(), commas.size()});
    } else if (token == ")" || (in_values && (token == "]" || token == "}"))) {
      while (is_in_angles()) brackets.pop_back();  // An unclosed < was a comparison.
      if (!brackets.empty()) close_bracket();
    } else if (token == "<" && in_values && is_word_character(before)) {
      brackets.push_back({'<', commas.size()});
    } else if (token == ">" && before != ' ' && is_in_angles()) {
      close_bracket();
    }
    at += token.size();
  }
  while (!brackets.empty()) {  // What is still open was a comparison, or the text was cut.
    is_in_angles() ? brackets.pop_back() : close_bracket();
  }
  return commas;
}

// Splits the source into the condition and then each value's expression.
FAULTLINE_COLD std::vector<std::string> split_arguments(std::string_view text) {
  std::vector<size_t> ends = separating_commas(text);
  ends.push_back(text.size());
  std::vector<std::string> parts;
  size_t start = 0;
  for (const size_t end : ends) {
    std::string part(text.substr(start, end - start));
    part.erase(part.find_last_not_of(' ') + 1);
    part.erase(0, part.find_first_not_of(' '));
    parts.push_back(std::move(part));
    start = end + 1;
  }
  return parts;
}

}  // namespace faultline::detail
