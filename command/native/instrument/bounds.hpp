// Writes the code that gives an address's bounds.
//
// Most addresses have one root on every path, and their bounds are constants of the launch. Only an
// address that is chosen from several, or is loaded, gets registers that follow its bounds.
#pragma once

#include "context.hpp"
#include "distances.hpp"
#include "values/control_flow.hpp"

namespace faultline_run {

// Generic addresses, and whose they are: see device_record::owner.
struct bounds {
  std::string low;
  std::string high;
  std::string owner;
};

struct bounds_source {
  enum class kind : std::uint8_t { none, buffer, object, argument, registers };

  kind what = kind::none;
  int doubt = coverage::no_doubt;
  int number = -1;  // Of the kernel's buffer, or of the function's bounded argument.
  const root* object = nullptr;
};

class bounds_writer {
 public:
  bounds_writer(function_context& context, const origins& found)
      : context_(&context),
        origins_(&found),
        is_doubtful_(find_doubtful_sums(context.body, found)) {}

  const bounds_source& source_of(value address);
  bounds bounds_of(value address, code& out);
  // The registers that have an address's bounds ahead of a loop, if no pass gives it other bounds.
  std::optional<bounds> bounds_throughout(value address, const control_flow& flow, int loop_number);
  static bounds unbounded() { return {"0", "-1", "0"}; }
  static bounds of_null() { return {std::to_string(null_page_end), "-1", "0"}; }

  // Where an object starts, as an address in `space`.
  std::string start_of(const root& object, ptx::space space, int bits, code& out) const;
  std::string owner_of(const bounds_source& source, code& out);
  ptx::space home_of(const root& object) const;

  // The generic address of the launch's directory, which has at least `entries` to search.
  std::string directory(int entries);

  // Says that a call's result is followed by its bounds.
  void add_bounded_result(const ptx::variable* result, int doubt) { results_[result] = doubt; }

  // Puts beside each instruction the code that keeps the registers up to date. Call it last.
  void write_registers();

 private:
  bounds_source find_source(value address);
  bounds_source source_of_parameters(const std::vector<parameter_slot>& slots);
  bounds_source source_of_object(const root& object);
  bounds_source unknown(std::string_view reason) const;
  bounds constant_bounds(const bounds_source& source, code& out);
  bounds bounds_given(int position, int name, int doubt, code& out);
  bounds bounds_of_found(const instruction& i, int name, int doubt, code& out);
  bounds look_up(const std::string& pointer, int entries, code& out);

  function_context* context_;
  const origins* origins_;
  std::vector<bool> is_doubtful_;
  std::unordered_map<int, bounds_source> sources_;
  std::unordered_map<int, bounds> registers_;
  std::vector<int> pending_;  // Those whose registers nothing sets yet.
  std::map<const ptx::variable*, int> results_;
};

}  // namespace faultline_run
