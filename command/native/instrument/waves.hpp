// Writes a wave's one branch, and the code behind it that finds which of its checks has failed.
#pragma once

#include "loop_tests.hpp"
#include "schedule.hpp"
#include "tests.hpp"

namespace faultline_run {

// The label that layout.hpp gives a block.
inline std::string block_label(int number) { return "$fl_block" + std::to_string(number); }

class wave_writer {
 public:
  wave_writer(function_context& context, test_writer& tests, const std::vector<loop_test>& loops)
      : context_(context), tests_(tests), loops_(loops) {}

  // `is_hot` says that it is in a loop that usually runs.
  std::string write(const wave& given, bool is_hot);

  std::string cold_blocks;

 private:
  std::string any_fails(const wave& given, code& out, code& steady);
  std::string find_failure(const wave& given, const std::string& way_back);
  std::string texts_at(const std::vector<int>& positions) const;

  function_context& context_;
  test_writer& tests_;
  const std::vector<loop_test>& loops_;
};

}  // namespace faultline_run
