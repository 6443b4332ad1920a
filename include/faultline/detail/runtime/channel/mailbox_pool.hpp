// The mailboxes of a process. None is ever freed, since its faults may be read at any time. A
// mailbox that is no longer pinned, after a device reset or a failed set-up, is used again.
#pragma once

#include <sys/mman.h>

#include <atomic>

#include <faultline/detail/fault/runtime_api.hpp>
#include <faultline/detail/runtime/channel/fault_log.hpp>

namespace faultline::detail {

class mailbox_pool {
 public:
  explicit mailbox_pool(fault_log& faults) : faults_(faults) {}

  // Opens a channel in the current context. Returns null, or what went wrong.
  FAULTLINE_COLD const char* open_channel(const cuda_file_calls& calls, context_id context,
                                          channel_ends& ends) {
    int device = 0;
    if (const char* failure = calls.current_device(device)) return failure;

    for (entry* e = newest_; e != nullptr; e = e->older) {
      if (e->device != device || e->is_claimed.exchange(true)) continue;
      bool is_in_use = true;
      const char* const failure = calls.is_pinned(e->box, is_in_use);
      if (failure == nullptr && !is_in_use) {
        faults_.reopen_mailbox(e->box);
        return open_in(*e, calls, context, ends);
      }
      e->is_claimed = false;
      if (failure != nullptr) return failure;
    }
    entry* const added = add(device);
    return added != nullptr ? open_in(*added, calls, context, ends) : "out of host memory";
  }

 private:
  struct entry {
    mailbox* box;
    int device;
    entry* older;
    std::atomic<bool> is_claimed{true};  // True while a thread is querying or pinning it.
  };

  const char* open_in(entry& claimed, const cuda_file_calls& calls, context_id context,
                      channel_ends& ends) {
    ends = {claimed.box};
    const char* const failure = calls.open_channel(ends);
    if (failure == nullptr) faults_.set_stream(claimed.box, {context, ends.idle_stream});
    claimed.is_claimed = false;
    return failure;
  }

  // Maps a new mailbox. It uses MAP_SHARED because after a fork, a write to a private page can move
  // this process to a copy of the page, while the GPU keeps writing to the original.
  FAULTLINE_COLD entry* add(int device) {
    void* const pages =
        mmap(nullptr, sizeof(mailbox), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) return nullptr;
    auto* const added = new entry{static_cast<mailbox*>(pages), device, newest_};
    faults_.add_mailbox(*added->box, device);
    while (!newest_.compare_exchange_weak(added->older, added)) {
    }
    return added;
  }

  fault_log& faults_;
  std::atomic<entry*> newest_{nullptr};
};

}  // namespace faultline::detail
