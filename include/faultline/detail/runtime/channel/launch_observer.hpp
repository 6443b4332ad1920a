// What the rest of the runtime asks of the part that reads launch logs. That part is made by the
// first checked launch, so a file that has none does not compile it.
#pragma once

#include <faultline/detail/fault/channel.hpp>
#include <faultline/fault.hpp>

namespace faultline::detail {

class launch_observer {
 public:
  // Gives a kernel's fault its launch. `position` is the slot's, from slot_position.
  virtual void identify_launch(fault& f, const launch_log& log, const slot& s, word position) = 0;

  // For a fork.
  virtual void lock_tables() = 0;
  virtual void unlock_tables() = 0;

  // The rest report any crash that they find, once.

  // For the watcher, at each of its turns.
  virtual void look_at_stuck_launches() = 0;
  // As the program aborts or exits. After it has begun to exit, CUDA may be gone.
  virtual void look_at_all(bool is_exiting) = 0;
  // For a status that a call of this thread has returned. Returns every crash's report so far, each
  // after a newline.
  virtual std::string explain(int status) = 0;

 protected:
  ~launch_observer() = default;
};

}  // namespace faultline::detail
