// The command line and the exit status that every example program has.
#pragma once

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

#include <faultline/faultline.hpp>

namespace example {

enum exit_status : unsigned char { right = 0, wrong_numbers = 1, bad_input = 2, device_failed = 3 };

// Arguments of the form --name value. A mistake throws std::invalid_argument.
class command_line {
 public:
  command_line(int argc, char** argv) {
    for (int i = 1; i < argc; i += 2) given_[argv[i]] = i + 1 < argc ? argv[i + 1] : "";
  }

  int count(const std::string& name, int fallback) {
    const std::string text = take(name, "N", std::to_string(fallback));
    int value = 0;
    const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (failure != std::errc{} || end != text.data() + text.size() || value < 0) {
      throw std::invalid_argument(name + " takes a whole number of 0 or more, not \"" + text + '"');
    }
    return value;
  }

  // The enumerator at the position of the given word. The first is the default.
  template <class Enum>
  Enum choice(const std::string& name, const std::vector<std::string>& words) {
    std::string list;
    for (const std::string& word : words) list += (list.empty() ? "" : "|") + word;
    const std::string text = take(name, list, words.front());
    const auto found = std::find(words.begin(), words.end(), text);
    if (found == words.end()) {
      throw std::invalid_argument(name + " takes " + list + ", not \"" + text + '"');
    }
    return static_cast<Enum>(found - words.begin());
  }

  // Throws on an unknown option. Call it after reading all the known ones.
  void finish() const {
    if (given_.empty()) return;
    throw std::invalid_argument("there is no option " + given_.begin()->first +
                                "\noptions:" + usage_);
  }

 private:
  std::string take(const std::string& name, const std::string& hint, const std::string& fallback) {
    usage_ += " [" + name + ' ' + hint + ']';
    auto entry = given_.extract(name);
    return entry ? entry.mapped() : fallback;
  }

  std::map<std::string, std::string> given_;
  std::string usage_;
};

// `body` takes the command line, and returns whether the results were right.
template <class Body>
int run_program(int argc, char** argv, Body body) {
  std::setvbuf(stdout, nullptr, _IOLBF, BUFSIZ);  // Keeps stdout in order with stderr.
  try {
    command_line options(argc, argv);
    return body(options) ? right : wrong_numbers;
  } catch (const faultline::error& e) {
    const bool already_on_stderr = !e.faults().empty() && e.faults().front().device >= 0;
    if (!already_on_stderr) std::fprintf(stderr, "%s\n", e.what());
    return device_failed;
  } catch (const std::exception& e) {
    std::fprintf(stderr, "%s: %s\n", argv[0], e.what());
    return bad_input;
  }
}

}  // namespace example
