// The lines of JSON in which the timing programs give their results. The GPU kit collects them.
#pragma once

#include <cuda_runtime.h>

#include <faultline/faultline.hpp>
#include <iomanip>
#include <iostream>
#include <sstream>
#include <string>
#include <vector>

#include "emulator/control.hpp"

namespace bench {

inline constexpr int repetitions = 5;

//   record("workload").text("name", name).print();
class record {
 public:
  explicit record(const std::string& kind) { line_ << R"({"record": )" << std::quoted(kind); }

  record& text(const char* key, const std::string& value) {
    field(key) << std::quoted(value);
    return *this;
  }

  record& flag(const char* key, bool value) {
    field(key) << std::boolalpha << value;
    return *this;
  }

  record& number(const char* key, double value) {
    field(key) << value;
    return *this;
  }

  record& numbers(const char* key, const std::vector<double>& values) {
    field(key) << '[';
    for (const double& value : values) line_ << (&value == values.data() ? "" : ", ") << value;
    line_ << ']';
    return *this;
  }

  // Flushes at once, so that the line is kept even if the program is killed later.
  void print() const { std::cout << line_.str() + "}\n" << std::flush; }

 private:
  std::ostream& field(const char* key) { return line_ << ", " << std::quoted(key) << ": "; }

  std::ostringstream line_;
};

// Prints the device's record. Every timing program does, so that emulated times can be refused.
inline void print_device() {
  cudaDeviceProp device{};
  int driver = 0;
  faultline::check(cudaGetDeviceProperties(&device, 0));
  faultline::check(cudaDriverGetVersion(&driver));
  record("device")
      .text("name", device.name)
      .flag("emulated", emulator::active())
      .number("architecture", 10 * device.major + device.minor)
      .number("memory_bytes", static_cast<double>(device.totalGlobalMem))
      .text("cuda", std::to_string(driver / 1000) + '.' + std::to_string(driver % 1000 / 10))
      .print();
}

}  // namespace bench
