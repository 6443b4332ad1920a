// The faults of all devices since the last clear. It publishes each one once, to stderr and to the
// report folder.
#pragma once

#include <sys/mman.h>

#include <list>
#include <mutex>

#include <faultline/detail/runtime/mailbox_reader.hpp>
#include <faultline/detail/runtime/report_file.hpp>
#include <faultline/detail/runtime/report_text.hpp>
#include <faultline/detail/runtime/settings.hpp>

namespace faultline::detail {

class fault_log {
 public:
  explicit fault_log(binding_table& bindings) : bindings_(bindings) {}

  FAULTLINE_COLD void configure(settings given) {
    const std::scoped_lock lock(mutex);
    settings_ = std::move(given);
  }

  // A new mailbox for a device, or null if there is no memory.
  FAULTLINE_COLD mailbox* open_mailbox(int device) {
    void* pages =
        mmap(nullptr, sizeof(mailbox), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) return nullptr;
    const std::scoped_lock lock(mutex);
    auto* box = static_cast<mailbox*>(pages);
    readers_.emplace_back(*box, device).set_action(settings_.action);
    return box;
  }

  // Readies a mailbox for a new channel, and keeps the faults that it held.
  FAULTLINE_COLD void reopen_mailbox(const mailbox* box) {
    const std::scoped_lock lock(mutex);
    read(gaps::skip);
    for (mailbox_reader& reader : readers_) {
      if (reader.reads(box)) reader.start_epoch();
    }
  }

  void set_action(on_fault action) {
    const std::scoped_lock lock(mutex);
    settings_.action = action;
    for (mailbox_reader& reader : readers_) reader.set_action(action);
  }

  on_fault action() {
    const std::scoped_lock lock(mutex);
    return settings_.action;
  }

  // For the watcher: a number that changes while threads are still faulting, or 0 if all is
  // published.
  uint64_t unpublished_count() {
    const std::scoped_lock lock(mutex);
    read(gaps::stop);
    uint64_t count = lost_ - lost_published_;
    for (const known_fault& known : faults_) count += known.published ? 0 : known.record.count;
    return count;
  }

  void flush() {
    const std::scoped_lock lock(mutex);
    read(gaps::skip);
    publish();
  }

  // Every fault since the last clear. Those that nobody has collected yet get `launch` as their
  // site.
  std::vector<fault> collect(const std::string& launch) {
    const std::scoped_lock lock(mutex);
    read(gaps::skip);
    std::vector<fault> faults;
    for (known_fault& known : faults_) {
      if (!std::exchange(known.collected, true)) known.record.launched_at = launch;
      faults.push_back(known.record);
    }
    publish();
    return faults;
  }

  void clear() {
    const std::scoped_lock lock(mutex);
    read(gaps::skip);
    publish();
    if (faults_.empty()) return;  // So that only faults use up the 32-bit epochs.
    faults_.clear();
    lost_ = lost_published_ = 0;
    for (mailbox_reader& reader : readers_) reader.start_epoch();
  }

  // A host fault is thrown to its caller, so it goes to the report folder alone.
  void file_host_fault(const fault& f) {
    const std::scoped_lock lock(mutex);
    write_to_report_dir(f);
  }

  // In a forked child, with the mutex held: the parent reports its own faults.
  void reset_after_fork() {
    readers_.clear();
    faults_.clear();
    lost_ = lost_published_ = 0;
  }

  std::mutex mutex;

 private:
  struct known_fault {
    fault record;
    bool published = false;
    bool collected = false;
  };

  // One line may fill several slots: each translation unit has its own copy of a literal.
  FAULTLINE_COLD fault& record_for(const fault& f) {
    for (known_fault& known : faults_) {
      fault& earlier = known.record;
      const bool same_line = earlier.line == f.line && earlier.file == f.file;
      const bool same_subject = earlier.device == f.device && earlier.name == f.name;
      if (same_line && same_subject && earlier.kind == f.kind) return earlier;
    }
    fault& added = faults_.emplace_back().record = f;
    stamp(added);
    return added;
  }

  FAULTLINE_COLD void read(gaps at_gap) {
    for (mailbox_reader& reader : readers_) {
      lost_ +=
          reader.read(at_gap, bindings_, [&](const fault& f) -> fault& { return record_for(f); });
    }
    for (known_fault& known : faults_) known.record.lost = lost_;
  }

  FAULTLINE_COLD void publish() {
    for (known_fault& known : faults_) {
      if (std::exchange(known.published, true)) continue;
      print_line(render(known.record, settings_.colour && isatty(STDERR_FILENO) != 0));
      write_to_report_dir(known.record);
    }
    if (lost_ > lost_published_) print_line(loss_report(lost_ - lost_published_));
    lost_published_ = lost_;
  }

  FAULTLINE_COLD void write_to_report_dir(const fault& f) {
    if (settings_.report_dir.empty()) return;
    const std::string failure = append_record(settings_.report_dir, f);
    if (!failure.empty() && !std::exchange(warned_, true)) {
      print_notice(failure + ". Set FAULTLINE_REPORT_DIR to a writable folder with free space.");
    }
  }

  binding_table& bindings_;
  settings settings_;
  std::list<mailbox_reader> readers_;
  std::list<known_fault> faults_;
  uint64_t lost_ = 0;
  uint64_t lost_published_ = 0;
  bool warned_ = false;
};

}  // namespace faultline::detail
