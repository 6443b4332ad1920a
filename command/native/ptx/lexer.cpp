// The rules for PTX's comments, names, numbers and strings.
#include "lexer.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <cstring>

namespace ptx {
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

// 0 unless the text starts with a comment.
std::size_t comment_length(std::string_view text) {
  if (text.substr(0, 2) == "//") return std::min(text.find('\n'), text.size());
  if (text.substr(0, 2) != "/*") return 0;
  return std::min(text.find("*/", 2), text.size() - 2) + 2;
}

std::size_t string_length(std::string_view text) {
  return std::min(text.find('"', 1), text.size() - 1) + 1;
}

// The characters that can open or close braces, hide them, or end a line.
constexpr std::array<bool, 256> matters_in_braces = [] {
  std::array<bool, 256> table{};
  for (const std::uint8_t c : {'{', '}', '/', '"', '\n'}) table[c] = true;
  return table;
}();

}  // namespace

lexer::lexer(std::string_view text, int first_line) : rest_(text), line_(first_line) { take(); }

void lexer::skip_blanks() {
  while (!rest_.empty()) {
    const std::size_t length =
        std::isspace(static_cast<unsigned char>(rest_[0])) ? 1 : comment_length(rest_);
    if (length == 0) return;
    const std::string_view skipped = rest_.substr(0, length);
    for (const char c : skipped) line_ += c == '\n';
    rest_.remove_prefix(skipped.size());
  }
}

std::size_t lexer::token_length() const {
  if (rest_.empty()) return 0;
  const char first = rest_[0];
  if (first == '"') return string_length(rest_);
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
  if (!accept(token)) fail('"' + std::string(token) + '"');
}

void lexer::skip_line() {
  for (const int current = line_; line_ == current && !token_.empty();) take();
}

void lexer::skip_past(std::string_view token) {
  while (!token_.empty() && token_ != token) take();
  expect(token);
}

// Nearly all of a module is function bodies, so this makes no tokens of what it passes.
std::string_view lexer::take_braces() {
  const std::string_view first = token_;
  if (first != "{") fail("\"{\"");
  const char* next = rest_.data();
  const char* const end = next + rest_.size();
  for (int depth = 1; depth > 0;) {
    while (next != end && !matters_in_braces[static_cast<std::uint8_t>(*next)]) ++next;
    if (next == end) fail("a matching \"}\"");
    const std::string_view rest(next, end - next);
    std::size_t length = 1;
    if (*next == '/') length = std::max<std::size_t>(comment_length(rest), 1);
    if (*next == '"') length = string_length(rest);
    depth += (*next == '{') - (*next == '}');
    line_ += static_cast<int>(std::count(next, next + length, '\n'));
    next += length;
  }
  rest_.remove_prefix(next - rest_.data());
  take();
  return since(first);
}

std::string_view lexer::since(std::string_view first) const {
  return {&first.front(), static_cast<std::size_t>(taken_end_ - &first.front())};
}

void lexer::fail(std::string_view expected) const {
  throw unsupported{"expected " + std::string(expected) + " but found \"" + std::string(token_) +
                    "\" on PTX line " + std::to_string(line_)};
}

}  // namespace ptx
