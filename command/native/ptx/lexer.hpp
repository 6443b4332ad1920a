// Splits PTX into tokens. A dot starts a new one, so "ld.global.f32" is three.
#pragma once

#include "syntax.hpp"

namespace ptx {

class lexer {
 public:
  lexer(std::string_view text, int first_line);

  // The next token, which is empty at the end of the text.
  std::string_view peek() const { return token_; }
  int line() const { return line_; }
  bool at_directive() const { return !token_.empty() && token_[0] == '.'; }
  bool at_number() const { return !token_.empty() && token_[0] >= '0' && token_[0] <= '9'; }

  std::string_view take();
  std::string_view take_name();
  bool accept(std::string_view token);
  void expect(std::string_view token);

  void skip_line();
  void skip_past(std::string_view token);
  std::string_view take_braces();

  // The text from the start of an earlier token to the end of the last one taken.
  std::string_view since(std::string_view first) const;

  [[noreturn]] void fail(std::string_view expected) const;

 private:
  void skip_blanks();
  std::size_t token_length() const;

  std::string_view rest_;
  std::string_view token_;
  const char* taken_end_ = nullptr;
  int line_;
};

}  // namespace ptx
