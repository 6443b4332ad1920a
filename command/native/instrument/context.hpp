// What the steps of the pass share, for a module and for the function that they are working on.
#pragma once

#include "body/code.hpp"
#include "coverage.hpp"
#include "ignored.hpp"
#include "origins.hpp"
#include "table_plan.hpp"

namespace faultline_run {

// The extra parameter of a function's checked copy has the directory's address, the call path, and
// then the bounds of each argument that the function needs them for.
inline constexpr const char* bounds_parameter = "faultline_bounds";
inline constexpr int directory_offset = 0;
inline constexpr int call_path_offset = 8;
inline constexpr int first_bounds_offset = 16;
inline constexpr int bounds_bytes = 24;

// The interface of a function's checked copy.
struct function_copy {
  struct argument {
    parameter_slot slot;
    int doubt;
  };

  std::string symbol;
  int number = -1;                 // In site_tables::functions.
  int doubt = coverage::no_doubt;  // Whether every call reaches the copy.
  std::vector<argument> bounded_arguments;
  bool returns_bounds = false;  // They follow the eight bytes of its result.
  int result_doubt = coverage::no_doubt;
  bool uses_directory = false;
  bool may_wait_for_blocks = false;

  int parameter_bytes() const {
    return first_bounds_offset + bounds_bytes * static_cast<int>(bounded_arguments.size());
  }
};

struct module_context {
  const ptx::module& source;
  const pass_options& options;
  place_reader& places;
  site_tables& sites;
  coverage& counts;
  ignore_list& ignored;
  std::map<std::string_view, function_copy> copies;  // By the original's symbol.
  std::map<std::tuple<std::string, object_kind, std::int64_t>, int> object_numbers;
  bool has_reports = false;
  bool uses_empty_directory = false;

  std::string added_name(const char* what) const { return what + options.id; }
  std::string variable_name() const { return options.variable_name(); }
  std::string stop_name() const { return added_name("faultline_stop_"); }
  std::string trap_name() const { return added_name("faultline_trap_"); }
  std::string record_name() const { return added_name("faultline_record_"); }
  std::string empty_directory_name() const { return added_name("faultline_no_buffers_"); }
};

// With neither `kernel` nor `copy`, the function keeps its signature, and knows no caller's bounds.
struct function_context {
  module_context& module;
  const function& body;
  table_plan* kernel;
  function_copy* copy;
  std::vector<std::string> texts;  // What to write for each instruction, with any code beside it.
  fresh_names names{};
  code entry{names};  // Runs once, before the first instruction.

  int number() const { return copy != nullptr ? copy->number : -1; }

  std::string call_path() {
    if (copy == nullptr) return entry.compute(64, "mov.u64", {0});
    return entry.compute(64, "ld.param.u64", {address(bounds_parameter, call_path_offset)});
  }
};

}  // namespace faultline_run
