// The host's end of one channel. It reads with plain loads and makes no CUDA call, so it works when
// the context is dead or a kernel hangs.
#pragma once

#include <atomic>

#include <faultline/detail/runtime/channel/launch_observer.hpp>
#include <faultline/detail/runtime/channel/slot_record.hpp>

namespace faultline::detail {

// What to do at a slot that is not committed. Its writer may be slow, and then stopping keeps the
// faults in order. Or its writer may be dead, and then only skipping finds the later faults.
enum class at_uncommitted : unsigned char { stop, skip };

// Context ids are never reused, so a device has a new one after cudaDeviceReset.
using context_id = unsigned long long;

// See channel_ends::idle_stream. The handle is valid only while its context exists.
struct context_stream {
  context_id context;
  void* handle;
};

struct open_mailbox {
  const mailbox* box;
  int device;
  context_stream stream;
  bool has_trapped;  // Whether a check has failed while the action was to trap.
};

class mailbox_reader {
 public:
  mailbox_reader(mailbox& box, int device) : box_(&box), device_(device) { start_epoch(); }

  bool reads(const mailbox* box) const { return box == box_; }

  open_mailbox state() const { return {box_, device_, stream_, has_trapped_}; }

  void set_stream(context_stream stream) { stream_ = stream; }

  // Empties the mailbox for a new context. The launch log goes too, since its clock restarts.
  FAULTLINE_COLD void reopen() {
    start_epoch();
    has_trapped_ = false;
    for (logged_launch* entries : {box_->launches.recent, box_->launches.with_faults}) {
      for (unsigned i = 0; i < launch_entry_count; ++i) {
        __atomic_store_n(&entries[i].run.started, 0, __ATOMIC_RELEASE);
        __atomic_store_n(&entries[i].finished, 0, __ATOMIC_RELEASE);
      }
    }
  }

  void set_action(on_fault action) {
    action_ = action;
    __atomic_store(&box_->control.action, &action, __ATOMIC_SEQ_CST);
  }

  // Frees every slot, and forgets what has not been read.
  void start_epoch() {
    for (std::size_t i = 0; i <= overflow_slot; ++i) take_count(i);
    records_ = {};
    __atomic_store_n(&box_->control.epoch, ++epoch_, __ATOMIC_SEQ_CST);
  }

  // Passes each new record to `keep`, which stores it and returns a reference that stays valid
  // until the next epoch. Later reads add to that record's count. Returns the number of new faults
  // that found no slot.
  template <class Keep>
  uint64_t read(at_uncommitted rule, binding_table& bindings, foreign_decoder decode,
                const std::atomic<launch_observer*>& launches, Keep keep) {
    for (unsigned i = 0; i < slot_count; ++i) {
      if (__atomic_load_n(&box_->slots[i].commit, __ATOMIC_ACQUIRE) == epoch_) {
        if (records_[i] == nullptr) records_[i] = &read_slot(i, bindings, decode, launches, keep);
        const word added = take_count(i);
        records_[i]->count += added;
        const bool stops_thread = records_[i]->kind != fault_kind::unwritten;
        has_trapped_ |= added != 0 && stops_thread && action_ == on_fault::trap;
      } else if (rule == at_uncommitted::stop) {
        break;
      }
    }
    return take_count(overflow_slot);
  }

 private:
  template <class Keep>
  FAULTLINE_COLD fault& read_slot(unsigned number, binding_table& bindings, foreign_decoder decode,
                                  launch_observer* observer, Keep keep) {
    const slot& s = box_->slots[number];
    const bool is_foreign = s.fault.spec.unpacked().type == check_type::foreign;
    fault f = is_foreign && decode != nullptr ? decode(s) : record_in(s, bindings);
    f.device = device_;
    f.count = 0;
    // A decoder knows the launch of a Triton kernel, which is not in the log.
    if (observer != nullptr && f.kernel.empty()) {
      observer->identify_launch(f, box_->launches, s, slot_position(epoch_, number));
    }
    return keep(f);
  }

  // How much a slot's count has risen since the last call.
  word take_count(std::size_t number) {
    const word now = __atomic_load_n(&box_->slots[number].count, __ATOMIC_ACQUIRE);
    return now - std::exchange(counted_[number], now);
  }

  mailbox* box_;
  int device_;
  context_stream stream_{};
  unsigned epoch_ = 0;
  on_fault action_ = on_fault::trap;
  bool has_trapped_ = false;
  std::array<word, slot_count + 1> counted_{};
  std::array<fault*, slot_count> records_{};  // Null for a slot that has not been read.
};

}  // namespace faultline::detail
