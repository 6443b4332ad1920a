// Turns numbers and untrusted bytes into text that is safe on a terminal or in JSON.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <string_view>

#include <faultline/detail/core/integer_text.hpp>
#include <faultline/detail/core/real_bits.hpp>
#include <faultline/fault.hpp>

namespace faultline::detail {

struct character {
  std::size_t length;  // 0 where the bytes are not UTF-8.
  unsigned code;
};

// Decodes the UTF-8 character that starts `text`, which is not empty.
FAULTLINE_COLD character first_character(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text.front());
  if (lead < 0x80) return {1, lead};
  if (lead < 0xc2 || lead > 0xf4) return {0, lead};
  const std::size_t length = 2 + (lead >= 0xe0 ? 1 : 0) + (lead >= 0xf0 ? 1 : 0);
  if (text.size() < length) return {0, lead};
  unsigned code = lead & (0x7fU >> length);
  for (std::size_t i = 1; i < length; ++i) {
    if ((text[i] & 0xc0) != 0x80) return {0, lead};
    code = code << 6 | (text[i] & 0x3f);
  }
  const bool overlong = (length == 3 && code < 0x800) || (length == 4 && code < 0x10000);
  const bool unencodable = code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff);
  return overlong || unencodable ? character{0, lead} : character{length, code};
}

// True for control characters, line separators and direction overrides, which can disguise the text
// around them.
inline bool is_unsafe_on_terminal(unsigned code) {
  return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
         (code >= 0x2066 && code <= 0x2069);
}

FAULTLINE_COLD std::string hex_escape(char letter, int digits, unsigned code) {
  char buffer[16];
  std::snprintf(buffer, sizeof buffer, "\\%c%0*x", letter, digits, code);
  return buffer;
}

// Where escaped text is going. The last two also put it in double quotes.
enum class escape_style : unsigned char { terminal, quoted_terminal, json };

FAULTLINE_COLD std::string escape(std::string_view text,
                                  escape_style target = escape_style::terminal) {
  std::string out;
  while (!text.empty()) {
    const character c = first_character(text);
    if (c.length == 0) {
      out += target == escape_style::json ? "\\ufffd" : hex_escape('x', 2, c.code);
    } else if (c.code == '\n') {
      out += "\\n";
    } else if (is_unsafe_on_terminal(c.code)) {
      const bool byte = target != escape_style::json && c.code < 0x80;
      out += byte ? hex_escape('x', 2, c.code) : hex_escape('u', 4, c.code);
    } else {
      if (target != escape_style::terminal && (c.code == '"' || c.code == '\\')) out += '\\';
      out += text.substr(0, c.length);
    }
    text.remove_prefix(c.length == 0 ? 1 : c.length);
  }
  return target == escape_style::terminal ? out : '"' + out + '"';
}

inline bool continues_character(char byte) { return (byte & 0xc0) == 0x80; }

// Cuts a longer text to its first `max_bytes` bytes, and adds "...". No character is split.
FAULTLINE_COLD std::string keep_head(std::string_view text, std::size_t max_bytes) {
  if (text.size() <= max_bytes) return std::string(text);
  for (int back = 0; back < 3 && continues_character(text[max_bytes]); ++back) --max_bytes;
  return std::string(text.substr(0, max_bytes)) + "...";
}

// Cuts a longer text to its last `max_bytes` bytes, with "..." in front. No character is split.
FAULTLINE_COLD std::string keep_tail(std::string_view text, std::size_t max_bytes) {
  if (text.size() <= max_bytes) return std::string(text);
  text.remove_prefix(text.size() - max_bytes);
  for (int i = 0; i < 3 && continues_character(text.front()); ++i) text.remove_prefix(1);
  return "..." + std::string(text);
}

// Converts a float to a double, keeping denormals. The processor's conversion turns them to 0 in a
// process that flushes denormals, as one linked with -ffast-math does.
FAULTLINE_COLD double exact_double(float x) {
  uint32_t bits = 0;
  std::memcpy(&bits, &x, sizeof bits);
  const uint32_t fraction = bits & 0x7fffffff;
  if (fraction == 0 || fraction >= 0x800000) return x;
  return fraction * (bits == fraction ? 0x1p-149 : -0x1p-149);
}

// The fewest digits that read back as `x`. With `as_float`, a value that a float can hold need only
// read back as that float: 0.1f is 0.1 to a person, and 0.10000000149011612 in JSON.
//
// std::to_chars would do this, but libstdc++ has it for floating point only from GCC 11, and CUDA
// 12 supports older compilers.
FAULTLINE_COLD std::string real_text(const double& x, bool as_float) {
  const real_bits wanted = real_bits::of(x);
  if (wanted.is_nan()) return "NaN";
  if (!wanted.is_finite()) return wanted.is_negative() ? "-Infinity" : "Infinity";
  const auto is_wanted = [&](double back) { return real_bits::of(back).bits == wanted.bits; };
  char buffer[40];
  for (int digits = 6; digits <= 17; ++digits) {
    std::snprintf(buffer, sizeof buffer, "%.*g", digits, x);
    if (as_float && is_wanted(exact_double(std::strtof(buffer, nullptr)))) break;
    if (is_wanted(std::strtod(buffer, nullptr))) break;
  }
  std::string text = buffer;
  // The program's locale may have a decimal comma.
  if (const auto comma = text.find(','); comma != std::string::npos) text[comma] = '.';
  return text;
}

FAULTLINE_COLD std::string number_text(const number& n) {
  if (const auto* real = std::get_if<double>(&n)) return real_text(*real, true);
  if (const auto* with_sign = std::get_if<std::int64_t>(&n)) return std::to_string(*with_sign);
  return std::to_string(*std::get_if<std::uint64_t>(&n));
}

}  // namespace faultline::detail
