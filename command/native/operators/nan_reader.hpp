// Reads what the search for NaNs has found, and publishes it.
//
// A NaN from finite inputs gets a record. A program may make one on purpose and then mask it, so
// the search goes on at other lines. Correct programs also make NaNs from infinities, as when a
// loss's scale is being tried, so those and the ones that nothing was seen to make get only a
// notice.
#pragma once

#include <mutex>
#include <set>

#include "contents.hpp"
#include "records.hpp"

namespace faultline_run::operators {

class nan_reader {
 public:
  explicit nan_reader(const log_contents& log) : log_(log) {}

  bool is_full() const { return maker_count_ == most_makers; }

  // The table of findings for the next NaN from finite inputs. Once full, it stays at the last.
  unsigned next_table() const { return std::min(maker_count_.load(), most_makers - 1); }

  bool is_known_maker(const call_note& call) const {
    return std::any_of(makers_, makers_ + maker_count_, [&](const made_nan& maker) {
      return maker.call.caller == call.caller && maker.call.name == call.name;
    });
  }

  // Copies the notes behind any new finding, before newer notes take their place.
  void keep_notes(int device) {
    const shared_page* const page = log_.devices[device].page();
    if (page == nullptr) return;
    for (const unsigned table : {next_table(), infinity_table, nan_table}) {
      const note_number scan = page->of_nans[table].scan();
      std::atomic<note_number>& seen = last_seen_[device][table];
      if (scan == seen) continue;
      const std::scoped_lock lock(mutex_);
      if (seen.exchange(scan) != scan) keep(table, scan);
    }
  }

  void publish(bool is_last_chance) {
    for (int device = 0; device < most_devices; ++device) keep_notes(device);
    const std::scoped_lock lock(mutex_);
    for (const std::string& notice : std::exchange(unsaid_, {}))
      fl::print_notice(fl::escape(notice));
    // Other blocks of a scan may yet find an earlier element, so a record waits for one more call.
    const unsigned settled = std::exchange(makers_at_last_call_, maker_count_);
    for (; published_ < (is_last_chance ? makers_at_last_call_ : settled); ++published_) {
      fl::process().faults.publish_without_keeping(record_of(published_));
    }
  }

  // For the record of a crash.
  std::string before_the_crash() {
    publish(/*is_last_chance=*/true);
    const std::scoped_lock lock(mutex_);
    std::string text;
    for (unsigned n = 0; n < maker_count_; ++n) {
      const std::string call = call_text(makers_[n].call, log_.callers);
      text += n == 0 ? call + " made the first NaN from finite inputs." : " So did " + call + '.';
    }
    if (!latest_from_infinity_.empty()) {
      text += (text.empty() ? "" : " Also, ") + latest_from_infinity_;
    }
    if (text.empty()) text = first_passed_on_;
    return text.empty() ? "No operator had made a NaN before this." : "Before this, " + text;
  }

 private:
  struct made_nan {
    scan_note scan;
    call_note call;
  };

  void keep(unsigned table, note_number number) {
    const std::optional<scan_note> scan = log_.scans.find(number);
    const std::optional<call_note> call = scan ? log_.calls.find(scan->call) : std::nullopt;
    if (!scan || !call) return;
    const std::string text = call_text(*call, log_.callers);
    if (table == infinity_table) {
      latest_from_infinity_ = text + " made a NaN from an input that held an infinity.";
      say_once(latest_from_infinity_);
    } else if (table == nan_table && maker_count_ == 0 && latest_from_infinity_.empty()) {
      first_passed_on_ = text + " passed on a NaN that no operator was seen to make.";
      say_once(first_passed_on_);
    } else if (table < most_makers && table == maker_count_) {
      makers_[table] = {*scan, *call};
      ++maker_count_;
    }
  }

  void say_once(const std::string& notice) {
    if (said_.size() < most_makers && said_.insert(notice).second) unsaid_.push_back(notice);
  }

  faultline::fault record_of(unsigned table) const {
    const auto& [scan, call] = makers_[table];
    const findings& found = log_.devices[call.device].page()->of_nans[table];
    faultline::fault f =
        element_record(scan, found.first_of(scan.number).value_or(found_element{}));
    f.message = table == 0 ? "NaN, the first that was made from finite inputs"
                           : "NaN, made from finite inputs";
    const bool is_argument = f.name.rfind("result", 0) != 0 && f.name != "gradient";
    if (is_argument) f.hint = "The call writes to this argument, which was finite before it.";
    return placed_at(call, log_.callers, f);
  }

  const log_contents& log_;
  std::atomic<note_number> last_seen_[most_devices][nan_table_count]{};
  std::mutex mutex_;  // For all that follows. A maker never changes once it has been counted.
  made_nan makers_[most_makers]{};
  std::atomic<unsigned> maker_count_{0};
  unsigned makers_at_last_call_ = 0;
  unsigned published_ = 0;
  std::string latest_from_infinity_;
  std::string first_passed_on_;
  std::set<std::string> said_;
  std::vector<std::string> unsaid_;
};

}  // namespace faultline_run::operators
