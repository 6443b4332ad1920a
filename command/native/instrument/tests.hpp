// Writes the tests of groups.
#pragma once

#include "groups.hpp"
#include "report.hpp"

namespace faultline_run {

class test_writer {
 public:
  // `bounds` is null if there is no group.
  test_writer(function_context& context, bounds_writer* bounds, report_writer& report)
      : context_(&context), bounds_(bounds), report_(&report) {}

  // The code to run once one of the groups is known to fail. It never returns.
  std::string report_failure(const std::vector<const group*>& groups);

  // Returns a predicate that is true if the group or `earlier` fails. `steady` is where to compute
  // what is the same for the whole launch.
  std::string test(const group& g, const std::string& earlier, code& out, code& steady);

  // The owner of the bounds, and then the values of the record.
  std::vector<std::string> record_of(const group& g, code& out);

  static described_test described(const group& g) {
    return {-1, g.accesses, !g.shared.size.is_number(), memory_of(g.shared), {}};
  }

 private:
  class failure;

  int number_of(const group& g);
  std::optional<int> window_of(const group& g);
  bool is_in_own_space(const group& g) const;
  void test_object(const group& g, failure& fails, code& out, code& steady);
  void test_any_bounds(const group& g, failure& fails, code& out);
  std::string is_made(const group& g, code& out) const;
  std::string base_of(const group& g, code& out) const;
  int bits_of(const group& g) const;
  std::string generic_address(const group& g, std::int64_t offset, code& out) const;
  std::string variable_size(const group& g, code& out) const;

  function_context* context_;
  bounds_writer* bounds_;
  report_writer* report_;
  std::unordered_map<const group*, int> numbers_;
};

}  // namespace faultline_run
