// Reads the source that a report quotes.
#pragma once

#include <faultline/detail/runtime/output/text.hpp>

namespace faultline::detail {

// One line of a source file, trimmed. Empty where it cannot be read.
FAULTLINE_COLD std::string source_line(const std::string& path, int line) {
  constexpr std::size_t max_bytes = 160;
  std::FILE* file = line > 0 ? std::fopen(path.c_str(), "r") : nullptr;
  if (file == nullptr) return {};
  std::string text;
  for (int c = std::getc(file); c != EOF && text.size() <= max_bytes; c = std::getc(file)) {
    if (c == '\n' && --line == 0) break;
    const bool blank = c == ' ' || c == '\t' || c == '\r' || c == '\n';
    if (line == 1 && !(blank && text.empty())) text += blank ? ' ' : static_cast<char>(c);
  }
  std::fclose(file);
  text.erase(text.find_last_not_of(' ') + 1);
  return keep_head(text, max_bytes);
}

// Whether a statement continues after this line, judged by how the line ends. A wrong guess only
// quotes a line too many or too few.
FAULTLINE_COLD bool statement_continues(std::string code, bool is_python) {
  code = code.substr(0, code.find(is_python ? "#" : "//"));
  code.erase(code.find_last_not_of(' ') + 1);
  if (code.empty() || code.find('#') != std::string::npos) return false;
  if (is_python) return std::string_view(",([{\\+-*/&|").find(code.back()) != std::string::npos;
  const auto ends_with = [&](std::string_view end) {
    return code.size() >= end.size() && code.rfind(end) == code.size() - end.size();
  };
  const bool was_cut_short = ends_with("...");
  return !(ends_with(";") || ends_with("{") || ends_with("}") || ends_with("*/") || was_cut_short);
}

struct source_quote {
  std::vector<std::string> lines;
  std::size_t chosen = 0;  // The position in `lines` of the line that was asked for.
};

// A line, with up to two lines of the same statement on each side.
FAULTLINE_COLD source_quote quote_statement(const std::string& path, int line) {
  constexpr int max_extra_lines = 2;
  const bool is_python = path.size() > 3 && path.rfind(".py") == path.size() - 3;
  if (source_line(path, line).empty()) return {};
  int before = 0;
  while (before < max_extra_lines &&
         statement_continues(source_line(path, line - before - 1), is_python)) {
    ++before;
  }
  source_quote quote{{}, static_cast<std::size_t>(before)};
  for (; before >= 0; --before) quote.lines.push_back(source_line(path, line - before));
  for (int ahead = 1;
       ahead <= max_extra_lines && statement_continues(quote.lines.back(), is_python); ++ahead) {
    std::string later = source_line(path, line + ahead);
    if (later.empty()) break;
    quote.lines.push_back(std::move(later));
  }
  return quote;
}

// As quote_statement, for a place in the form "file:line".
FAULTLINE_COLD source_quote quote_statement_at(const std::string& place) {
  const std::size_t colon = place.find_last_not_of("0123456789");
  if (colon == std::string::npos || place[colon] != ':' || place.size() - colon > 10) return {};
  const auto line = static_cast<int>(std::strtol(place.c_str() + colon + 1, nullptr, 10));
  return quote_statement(place.substr(0, colon), line);
}

}  // namespace faultline::detail
