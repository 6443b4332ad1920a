// The host's end of the channels: reads committed slots with plain loads, and publishes each fault
// once. It makes no CUDA call, so it works when the context is dead or a kernel hangs.
#pragma once

#include <sys/mman.h>

#include <list>
#include <mutex>

#include <faultline/detail/runtime/report_file.hpp>
#include <faultline/detail/runtime/report_text.hpp>
#include <faultline/detail/runtime/settings.hpp>
#include <faultline/detail/runtime/slot_record.hpp>

namespace faultline::detail {

class fault_reader {
 public:
  explicit fault_reader(binding_table& bindings) : bindings_(bindings) {}

  FAULTLINE_COLD void configure(settings given) {
    const std::scoped_lock lock(mutex);
    settings_ = std::move(given);
  }

  // A new mailbox for a device, or null if there is no memory.
  FAULTLINE_COLD mailbox* open(int device) {
    void* pages =
        mmap(nullptr, sizeof(mailbox), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) return nullptr;
    const std::scoped_lock lock(mutex);
    inboxes_.push_back({static_cast<mailbox*>(pages), device});
    start_epoch(inboxes_.back());
    return inboxes_.back().box;
  }

  // Readies a mailbox for a new channel, and keeps the faults that it held.
  FAULTLINE_COLD void reopen(const mailbox* box) {
    const std::scoped_lock lock(mutex);
    read(gaps::skip);
    for (inbox& in : inboxes_) {
      if (in.box == box) start_epoch(in);
    }
  }

  void set_action(on_fault action) {
    const std::scoped_lock lock(mutex);
    settings_.action = action;
    for (const inbox& in : inboxes_) write_control(in);
  }

  // For the watcher: a number that changes while threads are still faulting, or 0 if all is
  // published.
  uint64_t unpublished_count() {
    const std::scoped_lock lock(mutex);
    read(gaps::stop);
    uint64_t count = lost_ - lost_published_;
    for (const known_fault& s : faults_) count += s.published ? 0 : s.record.count;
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
    for (known_fault& s : faults_) {
      if (!std::exchange(s.collected, true)) s.record.launched_at = launch;
      faults.push_back(s.record);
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
    for (inbox& in : inboxes_) start_epoch(in);
  }

  // A host fault is thrown to its caller, so it goes to the report folder alone.
  void file_host_fault(const fault& f) {
    const std::scoped_lock lock(mutex);
    write_to_report_dir(f);
  }

  // In a forked child, with the mutex held: the parent reports its own faults.
  void reset_after_fork() {
    inboxes_.clear();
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

  // A mailbox, and how much of it has been read.
  struct inbox {
    mailbox* box;
    int device;
    unsigned epoch = 0;
    std::array<word, slot_count + 1> counted{};
    std::array<fault*, slot_count>
        record{};  // In faults_, or null for a slot that is not yet read.
  };

  // A gap is a slot that is not committed. Its writer is either slow, and so still first in order,
  // or dead.
  enum class gaps : unsigned char { stop, skip };

  // How much a slot's count has risen since the last call.
  static word take_count(inbox& in, std::size_t number) {
    const word now = __atomic_load_n(&in.box->slots[number].count, __ATOMIC_ACQUIRE);
    return now - std::exchange(in.counted[number], now);
  }

  void write_control(const inbox& in) const {
    channel_control& control = in.box->control;
    __atomic_store(&control.action, &settings_.action, __ATOMIC_SEQ_CST);
    __atomic_store_n(&control.epoch, in.epoch, __ATOMIC_SEQ_CST);
  }

  void start_epoch(inbox& in) const {
    for (std::size_t i = 0; i <= overflow_slot; ++i) take_count(in, i);
    in.record = {};
    ++in.epoch;
    write_control(in);
  }

  // One line may fill several slots: each translation unit has its own copy of a literal.
  FAULTLINE_COLD fault& record_for(const fault& f) {
    for (known_fault& s : faults_) {
      fault& g = s.record;
      const bool same_line = g.line == f.line && g.file == f.file;
      if (same_line && g.device == f.device && g.kind == f.kind && g.name == f.name) return g;
    }
    fault& added = faults_.emplace_back().record = f;
    stamp(added);
    return added;
  }

  FAULTLINE_COLD void read(gaps at_gap) {
    for (inbox& in : inboxes_) {
      for (std::size_t i = 0; i < slot_count; ++i) {
        const slot& s = in.box->slots[i];
        if (__atomic_load_n(&s.commit, __ATOMIC_ACQUIRE) != in.epoch) {
          if (at_gap == gaps::skip) continue;
          break;
        }
        if (in.record[i] == nullptr) in.record[i] = &record_for(record_in(s, in.device, bindings_));
        in.record[i]->count += take_count(in, i);
      }
      lost_ += take_count(in, overflow_slot);
    }
    for (known_fault& s : faults_) s.record.lost = lost_;
  }

  FAULTLINE_COLD void publish() {
    for (known_fault& s : faults_) {
      if (std::exchange(s.published, true)) continue;
      print_line(render(s.record, settings_.colour && isatty(STDERR_FILENO) != 0));
      write_to_report_dir(s.record);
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
  std::list<inbox> inboxes_;
  std::list<known_fault> faults_;
  uint64_t lost_ = 0;
  uint64_t lost_published_ = 0;
  bool warned_ = false;
};

}  // namespace faultline::detail
