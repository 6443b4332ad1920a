// Reads which calls were running when a context died, and whether one was given a bad value.
#pragma once

#include "contents.hpp"
#include "records.hpp"

namespace faultline_run::operators {

class crash_reader {
 public:
  crash_reader(const log_contents& log, int device, int status)
      : log_(log), marks_(log.devices[device]), device_(device), status_(status) {
    for (const note_number number : marks_.running_calls()) {
      if (const std::optional<call_note> call = log.calls.find(number)) running_.push_back(*call);
    }
  }

  // `logged` are the records from the library's launch log.
  std::vector<faultline::fault> records(std::vector<faultline::fault> logged) const {
    for (const call_note& call : running_) {
      if (std::optional<faultline::fault> f = bad_argument_of(call)) return {std::move(*f)};
    }
    // If none of those launches was running, the one record says only that.
    const bool launch_was_running = !logged.empty() && !logged.front().kernel.empty();
    std::vector<faultline::fault> all;
    if (launch_was_running) all = logged;
    std::vector<std::string> suspects;
    suspects.reserve(all.size() + running_.size());
    for (const faultline::fault& f : all) suspects.push_back(f.kernel + " at " + f.launched_at);
    for (const call_note& call : running_) {
      if (only_encloses_another(call, launch_was_running)) continue;
      all.push_back(crash_during(call));
      suspects.push_back(call_text(call, log_.callers));
    }
    if (all.empty()) return {crash_between_calls()};
    if (all.size() > (launch_was_running ? logged.size() : 1)) {
      const auto as_it_is = [](const std::string& text) { return text; };
      const std::string list = fl::join(suspects, "; ", as_it_is);
      for (faultline::fault& f : all) {
        add_hint(f, "These were all running, and any may be the cause: " + list + '.');
      }
    }
    return all;
  }

 private:
  bool only_encloses_another(const call_note& call, bool launch_was_running) const {
    const bool is_replay = call.kind == call_kind::graph_replay;
    if (launch_was_running && (is_replay || call.has_logged_launch)) return true;
    return std::any_of(running_.begin(), running_.end(), [&](const call_note& other) {
      return other.outer == call.number || (is_replay && is_captured(other.number));
    });
  }

  faultline::fault record_of(const call_note& call, faultline::fault f) const {
    f = placed_at(call, log_.callers, std::move(f));
    auto outer = log_.calls.find(call.outer);
    if (outer && outer->kind == call_kind::backward_node) outer.reset();
    if (outer && f.arguments.empty()) f.arguments = tensors_text(outer->tensors);
    if (outer) add_hint(f, "It is inside the operator " + name_of(*outer) + '.');
    if (!is_captured(call.number)) return f;
    std::vector<std::string> replays;
    for (const call_note& other : running_) {
      if (other.kind == call_kind::graph_replay) replays.push_back(place_of(other, log_.callers));
    }
    const bool is_known = replays.size() == 1 && !replays.front().empty();
    add_hint(f, "That line was captured in a graph, which was being replayed" +
                    (is_known ? " from " + replays.front() : "") + '.');
    return f;
  }

  // Only a call that was running at the crash is asked, so a wrong rule can blame no other.
  std::optional<faultline::fault> bad_argument_of(const call_note& call) const {
    if (!call.was_scanned) return std::nullopt;
    const bool captured = is_captured(call.number);
    const int kept = static_cast<int>(captured ? captured_notes : recent_notes);
    for (int age = 0; age < kept; ++age) {
      const scan_note* const scan = log_.scans.at(stepped(log_.scans.newest(captured), -age));
      if (scan == nullptr || scan->call != call.number) continue;
      std::optional<found_element> found = scan->found_on_host;
      if (!found) found = marks_.page()->of_arguments.first_of(scan->number);
      if (found) return record_of(call, bad_argument_record(*scan, *found));
    }
    return std::nullopt;
  }

  // The last few calls that finished, from `newest` back. With `stream`, only those on it.
  std::vector<std::string> finished_from(note_number newest, std::optional<void*> stream) const {
    std::vector<std::string> texts;
    for (int age = 0; age < static_cast<int>(recent_notes) && texts.size() < 3; ++age) {
      const note_number number = stepped(newest, -age);
      const auto call = marks_.has_ended(number) ? log_.calls.find(number) : std::nullopt;
      if (call && call->stream == stream.value_or(call->stream)) {
        texts.push_back(call_text(*call, log_.callers));
      }
    }
    return texts;
  }

  faultline::fault crash_during(const call_note& call) const {
    faultline::fault f = fl::unplaced_crash(device_, status_);
    f.message += " while this was running on " + fl::stream_text(fl::address_of(call.stream)) + '.';
    f.earlier_launches = finished_from(call.number, call.stream);
    f.hint = advice_on_crash(call, status_);
    return record_of(call, std::move(f));
  }

  faultline::fault crash_between_calls() const {
    faultline::fault f = fl::unplaced_crash(device_, status_);
    f.message += ", and no operator was running.";
    const note_number newest = log_.calls.newest(false);
    f.earlier_launches = finished_from(newest, std::nullopt);
    std::string next;
    for (int age = 0; age < static_cast<int>(recent_notes); ++age) {
      const auto call = log_.calls.find(stepped(newest, -age));
      if (!call || marks_.has_begun(call->number)) break;
      if (call->device == device_) next = ", and before " + call_text(*call, log_.callers);
    }
    f.hint = "Look at what was launched after those" + next +
             ": a library with a static CUDA runtime launches unseen.";
    return f;
  }

  const log_contents& log_;
  const device_log& marks_;
  int device_;
  int status_;
  std::vector<call_note> running_;
};

}  // namespace faultline_run::operators
