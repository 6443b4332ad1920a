// Sends reports to stderr, and records to the report folder.
//
// This folder turns a finished fl::fault into text for people (report_text.hpp) or JSON
// (json_text.hpp), and writes it. It knows nothing of channels or of how the fault was found. Names
// and source lines may hold any bytes, so all of them pass through `escape` in text.hpp. Writing
// must work while the program aborts, so it takes no stdio lock and raises no signal (stderr.hpp).
#pragma once

#include <string>
#include <utility>

#include <faultline/detail/runtime/output/report_file.hpp>
#include <faultline/detail/runtime/output/report_text.hpp>
#include <faultline/detail/runtime/output/stderr.hpp>

namespace faultline::detail {

struct output_options {
  bool colour = false;     // Whether to colour a report when stderr is a terminal.
  std::string report_dir;  // An absolute path, or empty for no report folder.
};

// Not thread-safe: fault_log holds its own mutex during every call of this class.
class publisher {
 public:
  output_options options;

  // Renders the record's report, and returns it. The report folder gets both now, since a write to
  // stderr may block, and the same text is queued for stderr.
  FAULTLINE_COLD std::string publish(const fault& f) {
    std::string report = render(f);
    write_to_report_dir(f, report);
    queue(options.colour && isatty(STDERR_FILENO) != 0 ? with_colour(report) : report);
    return report;
  }

  FAULTLINE_COLD void write_to_report_dir(const fault& f, const std::string& report) {
    if (options.report_dir.empty()) return;
    const std::string failure = append_record(options.report_dir, f, report);
    if (!failure.empty() && !std::exchange(has_warned_, true)) {
      print_notice(failure + ". Set FAULTLINE_REPORT_DIR to a writable folder with free space.");
    }
  }

  FAULTLINE_COLD void queue_loss(std::uint64_t lost) { queue(loss_report(lost)); }

  std::size_t queued_bytes() const { return queued_.size(); }

  // Prints the queued reports. What a full stderr does not take in time stays queued, up to 1 MiB.
  void print_queued(int timeout_ms) {
    if (!queued_.empty()) print(timeout_ms);
  }

  void drop_queued() { queued_.clear(); }

 private:
  FAULTLINE_COLD void queue(const std::string& report) { queued_.append(report).append("\n"); }

  FAULTLINE_COLD void print(int timeout_ms) {
    constexpr std::size_t max_bytes = std::size_t{1} << 20;
    std::string_view left = queued_;
    const bool is_full = !write_all(STDERR_FILENO, left, timeout_ms) && errno == EAGAIN;
    queued_ = std::string(left.substr(0, is_full ? max_bytes : 0));
  }

  std::string queued_;
  bool has_warned_ = false;
};

}  // namespace faultline::detail
