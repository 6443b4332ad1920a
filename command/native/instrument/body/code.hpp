// Writes straight-line PTX.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <unordered_map>

namespace faultline_run {

// A register, a name or a number, as an instruction spells it.
struct spelled {
  std::string text;

  spelled(std::string given) : text(std::move(given)) {}
  spelled(const char* given) : text(given) {}
  template <class Number, class = std::enable_if_t<std::is_integral_v<Number>>>
  spelled(Number number) : text(std::to_string(static_cast<std::int64_t>(number))) {}
};

// "[base+offset]"
template <class Number>
std::string address(const std::string& base, Number offset) {
  return '[' + base + '+' + spelled(offset).text + ']';
}

// The registers and labels that are added to one function.
class fresh_names {
 public:
  // `bits` is 1, 32 or 64.
  std::string new_register(int bits) {
    return stem_of(bits) + std::to_string(counts_[bits / 32]++);
  }
  std::string new_label() { return "$fl" + std::to_string(labels_++); }

  std::string declarations() const {
    std::string text;
    for (const int bits : {1, 32, 64}) {
      text += bits == 1 ? ".reg .pred " : ".reg .b" + std::to_string(bits) + ' ';
      text += stem_of(bits) + '<' + std::to_string(counts_[bits / 32] + 1) + ">;\n";
    }
    return text;
  }

 private:
  static std::string stem_of(int bits) {
    if (bits == 1) return "%flp";
    return bits == 32 ? "%flr" : "%fld";
  }

  int counts_[3] = {};
  int labels_ = 0;
};

class code {
 public:
  explicit code(fresh_names& names) : names_(&names) {}

  std::string text;

  std::string new_register(int bits) { return names_->new_register(bits); }
  std::string new_label() { return names_->new_label(); }
  void label(const std::string& name) { text += name + ":\n"; }

  // The opcode may start with a guard, as in "@%p bra".
  void write(const std::string& opcode, std::initializer_list<spelled> operands) {
    text += opcode + list_of(operands) + ";\n";
  }

  // Returns the register with the result. An instruction that this code already has is not written
  // again, so none of its operands may change in between.
  std::string compute(int bits, const std::string& opcode,
                      std::initializer_list<spelled> operands) {
    const std::string list = list_of(operands);
    std::string& result = results_[opcode + list];
    if (result.empty()) {
      result = new_register(bits);
      text += opcode + ' ' + result + ',' + list + ";\n";
    }
    return result;
  }

  // The same for an instruction with two results.
  std::pair<std::string, std::string> compute_pair(int bits, const std::string& opcode,
                                                   std::initializer_list<spelled> operands) {
    const std::string list = list_of(operands);
    std::string& first = results_[opcode + list];
    std::string& second = results_[list + opcode];
    if (first.empty()) {
      first = new_register(bits);
      second = new_register(bits);
      text += opcode + " {" + first + ", " + second + "}," + list + ";\n";
    }
    return {first, second};
  }

  std::string plus(int bits, const std::string& x, std::int64_t number) {
    return number == 0 ? x : compute(bits, "add.s" + std::to_string(bits), {x, number});
  }

 private:
  static std::string list_of(std::initializer_list<spelled> operands) {
    std::string list;
    for (const spelled& each : operands) list.append(list.empty() ? " " : ", ").append(each.text);
    return list;
  }

  fresh_names* names_;
  std::unordered_map<std::string, std::string> results_;
};

}  // namespace faultline_run
