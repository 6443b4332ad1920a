// Writes the code that records a failed test and stops its thread.
//
// It follows the protocol of the library's writer (detail/fault/writer.cuh), on the same layout. It
// is written as PTX so that a file needs none of the library's headers. Each function has one copy,
// which every failed test jumps to: ptxas applies no setmaxnreg limit in a call.
#pragma once

#include "context.hpp"

namespace faultline_run {

// The module's variable, and the function that stops a thread.
std::string report_declarations(const module_context& module);

class report_writer {
 public:
  explicit report_writer(function_context& context) : context_(&context) {}

  // A failed test sets these registers, which become the fields of its device_record.
  static constexpr const char* test_register = "%faultline_test";
  static constexpr const char* owner_register = "%faultline_owner";
  std::string value_register(int number);

  // Where to jump once the first `count` values are set.
  std::string label_after(int count);

  // Adds a test to the module's description, and returns its number.
  int add_test(described_test test);

  // Both are empty if there has been no test.
  std::string declarations() const;
  std::string text();

 private:
  function_context* context_;
  int values_ = 0;
};

}  // namespace faultline_run
