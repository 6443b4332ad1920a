// Turns the calling thread's Python frames into the lines of the user's program.
#pragma once

#include <pthread.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <filesystem>
#include <thread>
#include <vector>

#include "lasting_table.hpp"
#include "python_frames.h"

namespace faultline_run::operators {

inline std::string_view bytes_of(const python_text& text) { return {text.data, text.bytes}; }

template <class Character>
std::u32string characters_as(const python_text& text) {
  return {reinterpret_cast<const Character*>(text.data),
          reinterpret_cast<const Character*>(text.data + text.bytes)};
}

inline std::u32string characters_of(const python_text& text) {
  if (text.character_bytes == 1) return characters_as<unsigned char>(text);
  return text.character_bytes == 2 ? characters_as<char16_t>(text) : characters_as<char32_t>(text);
}

inline std::string in_utf8(const python_text& text) {
  std::u32string all = characters_of(text);
  // Python keeps the bytes of a path that is not UTF-8 as surrogates, which nothing can encode.
  std::replace_if(all.begin(), all.end(), [](char32_t c) { return c >> 11 == 0x1b; }, U'\ufffd');
  return std::filesystem::path(all).string();
}

// A copy of a python_code. Without the GIL nothing can keep the original alive.
struct known_code {
  const void* address;
  std::string given_file;
  std::string given_function;
  std::string line_table;
  int first_line;
  std::string file;  // These two are in UTF-8.
  std::string function;
  bool is_hidden;

  bool matches(const python_code& code) const {
    if (address != code.address || first_line != code.first_line) return false;
    if (given_file != bytes_of(code.file) || given_function != bytes_of(code.function))
      return false;
    return is_hidden || line_table == bytes_of(code.line_table);
  }
};

struct python_line {
  const known_code* code;
  int instruction;
  int number;
};

// Innermost first. The rest are null.
using python_stack = std::array<const python_line*, 8>;

// What is the same for as long as a thread stays in one call of C code.
struct python_position {
  const void* frame = nullptr;
  int instruction = 0;

  bool operator==(python_position other) const {
    return frame == other.frame && instruction == other.instruction;
  }
};

class python_lines {
 public:
  // A frame is left out if its file's name starts with one of these.
  explicit python_lines(std::vector<std::string> hidden) : hidden_(std::move(hidden)) {}

  python_position position() {
    const reading guard(*this);
    if (guard.innermost == nullptr) return {};
    return {guard.innermost, faultline_instruction_of_frame(guard.innermost)};
  }

  // The lines from the innermost frame out to `outer`, which is left out.
  python_stack stack_inside(const void* outer) {
    const reading guard(*this);
    python_stack stack{};
    std::size_t count = 0;
    for (const void* frame = guard.innermost; frame != nullptr && frame != outer;
         frame = faultline_calling_frame(frame)) {
      const known_code* const code = code_of(frame);
      if (code != nullptr && code->is_hidden) continue;
      stack[count] = code != nullptr ? line_of(frame, code) : nullptr;
      if (stack[count] == nullptr) break;
      if (++count == stack.size()) break;
    }
    return stack;
  }

  // As Python ends, it frees the frames of daemon threads, which may still be running operators.
  void keep_to_this_thread() {
    only_thread_ = pthread_self();
    while (readers_ != 0) std::this_thread::yield();
  }

 private:
  struct reading {
    explicit reading(python_lines& lines) : readers(lines.readers_) {
      ++readers;
      const pthread_t only = lines.only_thread_;
      if (only == pthread_t{} || only == pthread_self()) innermost = faultline_innermost_frame();
    }
    reading(const reading&) = delete;
    ~reading() { --readers; }

    std::atomic<int>& readers;
    const void* innermost = nullptr;
  };

  // The standard library's folder also holds the installed packages.
  bool is_hidden(const std::string& file, const std::string& function) const {
    const bool is_inductors_launcher = file == "<string>" && function == "launcher";
    return is_inductors_launcher ||
           std::any_of(hidden_.begin(), hidden_.end(), [&](const std::string& start) {
             const bool is_package =
                 start.back() == '/' && file.find("-packages/", start.size()) != std::string::npos;
             return file.rfind(start, 0) == 0 && !is_package;
           });
  }

  const known_code* code_of(const void* frame) {
    const python_code code = faultline_code_of_frame(frame);
    // Generated code often reuses an address, and then differs in the end of its file's name.
    std::uint64_t tail = 0;
    const std::size_t tail_bytes = std::min(sizeof tail, code.file.bytes);
    std::memcpy(&tail, code.file.data + code.file.bytes - tail_bytes, tail_bytes);
    std::uint64_t hash = mixed(reinterpret_cast<std::uintptr_t>(code.address), tail);
    hash = mixed(hash, code.line_table.bytes << 32 | static_cast<unsigned>(code.first_line));
    const auto copy = [&] {
      const std::string file = in_utf8(code.file);
      const std::string function = in_utf8(code.function);
      return known_code{code.address,
                        std::string(bytes_of(code.file)),
                        std::string(bytes_of(code.function)),
                        std::string(bytes_of(code.line_table)),
                        code.first_line,
                        file,
                        function,
                        is_hidden(file, function)};
    };
    return codes_.at(
        codes_.find_or_add(hash, [&](const known_code& each) { return each.matches(code); }, copy));
  }

  const python_line* line_of(const void* frame, const known_code* code) {
    const int instruction = faultline_instruction_of_frame(frame);
    return lines_.at(lines_.find_or_add(
        mixed(mixed(0, reinterpret_cast<std::uintptr_t>(code)), instruction),
        [&](const python_line& each) {
          return each.code == code && each.instruction == instruction;
        },
        [&] {
          return python_line{code, instruction, std::max(faultline_line_of_frame(frame), 0)};
        }));
  }

  std::vector<std::string> hidden_;
  lasting_table<known_code, 1U << 15> codes_;
  lasting_table<python_line, 1U << 17> lines_;
  std::atomic<int> readers_{0};
  std::atomic<pthread_t> only_thread_{};
};

}  // namespace faultline_run::operators
