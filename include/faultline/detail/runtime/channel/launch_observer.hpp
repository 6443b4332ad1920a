// The runtime's interface to launch/host/reporter.hpp, which reads launch logs. The first checked
// launch creates the observer, so a file with no checked launch does not compile it.
#pragma once

#include <faultline/detail/fault/channel.hpp>
#include <faultline/fault.hpp>

namespace faultline::detail {

class launch_observer {
 public:
  // Gives a kernel's fault its launch. `position` is the slot's, from slot_position.
  virtual void identify_launch(fault& f, const launch_log& log, const slot& s, word position) = 0;

  // The observer's tables are locked during a fork, so that the child gets them whole.
  virtual void lock_tables() = 0;
  virtual void unlock_tables() = 0;

  // Each function below reports any crash that it finds, unless that was reported before.

  // The watcher calls this each time it wakes. It checks devices whose launch has not progressed.
  virtual void check_stuck_launches() = 0;
  // Called as the program aborts or exits. After a call with `is_exiting`, CUDA may have shut down,
  // so later checks of all devices or of stuck launches do nothing.
  virtual void check_all_devices(bool is_exiting) = 0;
  // Called with an error that a CUDA call of this thread has returned. Returns the reports of all
  // crashes so far, each after a newline.
  virtual std::string explain(int status) = 0;

 protected:
  ~launch_observer() = default;
};

}  // namespace faultline::detail
