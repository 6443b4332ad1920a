// The host's end of the channels: reads committed slots with plain loads, and publishes each fault
// once. It makes no CUDA call, so it works when the context is dead or a kernel hangs.
#pragma once

#include <sys/mman.h>

#include <list>
#include <mutex>

#include <faultline/detail/channel.hpp>
#include <faultline/detail/host/bindings.hpp>
#include <faultline/detail/host/report_file.hpp>

namespace faultline::detail {

class fault_reader {
 public:
  explicit fault_reader(binding_table& bindings) : bindings_(bindings) {}

  FAULTLINE_RARE void configure(settings given) {
    const std::scoped_lock lock(mutex);
    settings_ = std::move(given);
  }

  // A new mailbox for a device, or null if there is no memory.
  FAULTLINE_RARE mailbox* open(int device) {
    void* pages =
        mmap(nullptr, sizeof(mailbox), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) return nullptr;
    const std::scoped_lock lock(mutex);
    inboxes_.push_back({static_cast<mailbox*>(pages), device});
    start_epoch(inboxes_.back());
    return inboxes_.back().box;
  }

  // Readies a mailbox for a new channel, and keeps the faults that it held.
  FAULTLINE_RARE void reopen(const mailbox* box) {
    const std::scoped_lock lock(mutex);
    read(true);
    for (inbox& in : inboxes_) {
      if (in.box == box) start_epoch(in);
    }
  }

  void set_action(on_fault action) {
    const std::scoped_lock lock(mutex);
    settings_.action = action;
    for (const inbox& in : inboxes_) write_control(in);
  }

  // For the watcher: a number that changes while threads are still faulting, or 0 for no news.
  uint64_t unpublished() {
    const std::scoped_lock lock(mutex);
    read(false);
    uint64_t news = lost_ - lost_published_;
    for (const sighting& s : seen_) news += s.published ? 0 : s.record.count;
    return news;
  }

  void flush() {
    const std::scoped_lock lock(mutex);
    read(true);
    publish();
  }

  // Every fault since the last clear. `launch` is blamed for those that nobody has collected yet.
  std::vector<fault> collect(const std::string& launch = {}) {
    const std::scoped_lock lock(mutex);
    read(true);
    std::vector<fault> faults;
    for (sighting& s : seen_) {
      if (!std::exchange(s.collected, true)) s.record.launched_at = launch;
      faults.push_back(s.record);
    }
    publish();
    return faults;
  }

  void clear() {
    const std::scoped_lock lock(mutex);
    read(true);
    publish();
    if (seen_.empty()) return;  // Epochs are many, but not endless.
    seen_.clear();
    lost_ = lost_published_ = 0;
    for (inbox& in : inboxes_) start_epoch(in);
  }

  // A host fault is thrown to its caller, so it goes to the report folder alone.
  void file_host_fault(const fault& f) {
    const std::scoped_lock lock(mutex);
    file(f);
  }

  // In a forked child, with the mutex held: the parent reports its own faults.
  void disown() {
    inboxes_.clear();
    seen_.clear();
    lost_ = lost_published_ = 0;
  }

  std::mutex mutex;

 private:
  struct sighting {
    fault record;
    bool published = false;
    bool collected = false;
  };

  struct inbox {
    mailbox* box;
    int device;
    word epoch = 0;
    word lost = 0;
    std::array<word, slot_count> counted{};
    std::array<fault*, slot_count> record{};  // In seen_, or null for a slot that is not yet read.
  };

  static word load(const word& w) { return __atomic_load_n(&w, __ATOMIC_ACQUIRE); }

  // How far the device's counter has gone beyond `known`, which catches up.
  static word increase(const inbox& in, const word& counter, word& known) {
    const word tagged = load(counter);
    const word now = (tagged & ~payload_mask) == in.epoch ? tagged & payload_mask : 0;
    return now > known ? now - std::exchange(known, now) : 0;
  }

  void write_control(const inbox& in) const {
    const word control = in.epoch | static_cast<word>(settings_.action);
    __atomic_store_n(&in.box->control, control, __ATOMIC_SEQ_CST);
  }

  void start_epoch(inbox& in) const {
    in = {in.box, in.device, in.epoch + (word{1} << epoch_shift)};
    write_control(in);
  }

  FAULTLINE_RARE fault decode_slot(const slot& s, int device) {
    identity who = s.binding != 0 ? bindings_.find(s.binding)
                                  : identity{s.name, s.bound_file, s.bound_line, {}};
    if (s.type[0] != '\0') who.type = s.type;
    fault f = decode(s.found, {s.file, s.function, s.line}, who, s.text,
                     {s.thread[0], s.thread[1], s.thread[2]});
    f.block = {s.block[0], s.block[1], s.block[2]};
    f.device = device;
    f.count = 0;
    stamp(f);
    return f;
  }

  // One line may fill several slots: each translation unit has its own copy of a literal.
  FAULTLINE_RARE fault& record_for(const fault& f) {
    for (sighting& s : seen_) {
      fault& g = s.record;
      const bool same_line = g.line == f.line && g.file == f.file;
      if (same_line && g.device == f.device && g.kind == f.kind && g.name == f.name) return g;
    }
    return seen_.emplace_back().record = f;
  }

  // A gap is a slot whose writer is either slow, and so still first in order, or dead.
  FAULTLINE_RARE void read(bool past_gaps) {
    for (inbox& in : inboxes_) {
      for (std::size_t i = 0; i < slot_count; ++i) {
        const slot& s = in.box->slots[i];
        if (load(s.commit) != in.epoch) {
          if (past_gaps) continue;
          break;
        }
        if (in.record[i] == nullptr) in.record[i] = &record_for(decode_slot(s, in.device));
        in.record[i]->count += increase(in, s.count, in.counted[i]);
      }
      lost_ += increase(in, in.box->lost, in.lost);
    }
    for (sighting& s : seen_) s.record.lost = lost_;
  }

  FAULTLINE_RARE void publish() {
    for (sighting& s : seen_) {
      if (std::exchange(s.published, true)) continue;
      print_line(render(s.record, settings_.colour && isatty(STDERR_FILENO) != 0));
      file(s.record);
    }
    if (lost_ > lost_published_) print_line(loss_report(lost_ - lost_published_));
    lost_published_ = lost_;
  }

  FAULTLINE_RARE void file(const fault& f) {
    if (settings_.report_dir.empty()) return;
    const std::string failure = append_record(settings_.report_dir, f);
    if (!failure.empty() && !std::exchange(warned_, true)) {
      say(failure + ". Set FAULTLINE_REPORT_DIR to a writable folder with free space.");
    }
  }

  binding_table& bindings_;
  settings settings_;
  std::list<inbox> inboxes_;
  std::list<sighting> seen_;
  uint64_t lost_ = 0;
  uint64_t lost_published_ = 0;
  bool warned_ = false;
};

}  // namespace faultline::detail
