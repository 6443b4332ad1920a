// The rules for PTX's comments, names, numbers and strings.
#include "ptx/lexer.hpp"

#include <cctype>

namespace emulator::ptx {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }

bool continues_name(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) || c == '_' || c == '$';
}

std::size_t number_length(std::string_view text) {
  const bool is_decimal = text.size() < 2 || text[0] != '0' || !std::strchr("xXfFdD", text[1]);
  std::size_t n = 1;
  for (; n < text.size(); ++n) {
    const bool after_exponent = is_decimal && (text[n - 1] == 'e' || text[n - 1] == 'E');
    const bool is_sign = text[n] == '+' || text[n] == '-';
    if (!continues_name(text[n]) && text[n] != '.' && !(after_exponent && is_sign)) break;
  }
  return n;
}

}  // namespace

lexer::lexer(std::string_view text, int first_line) : rest_(text), line_(first_line) { take(); }

void lexer::skip_blanks() {
  while (!rest_.empty()) {
    std::size_t length = 1;
    if (rest_.substr(0, 2) == "//") {
      length = rest_.find('\n');
    } else if (rest_.substr(0, 2) == "/*") {
      length = rest_.substr(0, rest_.find("*/", 2)).size() + 2;
    } else if (!std::isspace(static_cast<unsigned char>(rest_[0]))) {
      return;
    }
    const std::string_view skipped = rest_.substr(0, length);
    for (const char c : skipped) line_ += c == '\n';
    rest_.remove_prefix(skipped.size());
  }
}

std::size_t lexer::token_length() const {
  if (rest_.empty()) return 0;
  const char first = rest_[0];
  if (first == '"') return rest_.substr(0, rest_.find('"', 1)).size() + 1;
  if (is_digit(first)) return number_length(rest_);
  if (!continues_name(first) && first != '%' && first != '.') return 1;
  std::size_t n = 1;
  while (n < rest_.size()) {
    if (continues_name(rest_[n])) {
      n += 1;
    } else if (first == '.' && rest_.substr(n, 2) == "::") {
      n += 2;
    } else {
      break;
    }
  }
  return n;
}

std::string_view lexer::take() {
  const std::string_view taken = token_;
  taken_end_ = rest_.data();
  skip_blanks();
  token_ = rest_.substr(0, token_length());
  rest_.remove_prefix(token_.size());
  return taken;
}

std::string_view lexer::take_name() {
  if (token_.empty() || at_number() || (!continues_name(token_[0]) && token_[0] != '%')) {
    fail("a name");
  }
  return take();
}

bool lexer::accept(std::string_view token) {
  if (token_ != token) return false;
  take();
  return true;
}

void lexer::expect(std::string_view token) {
  if (!accept(token)) fail(join({"\"", token, "\""}));
}

void lexer::skip_line() {
  for (const int current = line_; line_ == current && !token_.empty();) take();
}

void lexer::skip_past(std::string_view token) {
  while (!token_.empty() && token_ != token) take();
  expect(token);
}

std::string_view lexer::take_braces() {
  const std::string_view first = token_;
  expect("{");
  for (int depth = 1; depth > 0; take()) {
    if (token_.empty()) fail("\"}\"");
    depth += (token_ == "{") - (token_ == "}");
  }
  return since(first);
}

std::string_view lexer::since(std::string_view first) const {
  return {&first.front(), static_cast<std::size_t>(taken_end_ - &first.front())};
}

void lexer::fail(std::string_view expected) const {
  throw unsupported{
      join({"expected ", expected, " but found \"", token_, "\" on PTX line ", decimal(line_)})};
}

}  // namespace emulator::ptx
