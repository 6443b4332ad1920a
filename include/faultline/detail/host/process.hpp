// The host state of a checked process, and the hooks that let no fault go unreported.
#pragma once

#include <csignal>
#include <exception>

#include <faultline/detail/host/connector.hpp>
#include <faultline/detail/host/singleton.hpp>
#include <faultline/detail/host/watcher.hpp>

namespace faultline::detail {

class process_state;
__attribute__((visibility("hidden"))) inline process_state& process();

class process_state {
 public:
  // Raise it with any change to the layout of this class, its members or the channel.
  static constexpr uint64_t layout_version = 1;

  binding_table bindings;
  fault_reader reader{bindings};
  channel_connector connector{reader};
  fault_watcher watcher{reader};

  // Reads the environment at the first use, which is late enough for main to have changed it.
  process_state& configured() {
    if (!configured_.load(std::memory_order_acquire)) configure();
    return *this;
  }

  void connect(bool afresh) {
    if (configured().connector.connect(afresh) && hooks_wanted_) install_hooks();
  }

  int bind(name_text name, const site& where, const char* type) {
    connect(false);
    return bindings.add(view_of(name), where.file, where.line, type);
  }

  [[noreturn]] FAULTLINE_RARE void throw_fault(const site& where, const origin& from,
                                               const finding& found, const char* text) {
    throw_fault(decode(found, where, bindings.find(host_binding(from)), text));
  }

  [[noreturn]] void throw_fault(fault&& f) {
    stamp(f);
    configured().reader.file_host_fault(f);
    throw_error(f);
  }

  static FAULTLINE_RARE void announce() {
    if (!flag("FAULTLINE_QUIET", false)) {
      say("this is a checked build: do not ship or time it. FAULTLINE_QUIET=1 hides this line.");
    }
    pthread_atfork([] { process().lock_all(); }, [] { process().unlock_all(); },
                   [] {
                     process().connector.disown();
                     process().reader.disown();
                     process().unlock_all();
                   });
  }

 private:
  FAULTLINE_RARE void configure() {
    const std::scoped_lock lock(start_mutex_);
    if (configured_) return;
    const settings given = settings::from_environment();
    reader.configure(given);
    hooks_wanted_ = given.hooks;
    configured_ = true;
  }

  FAULTLINE_RARE void install_hooks() {
    const std::scoped_lock lock(start_mutex_);
    if (!hooks_wanted_.exchange(false)) return;
    if (!watcher.start()) say("cannot start the watcher thread: an abort may lose its report.");

    std::atexit([] { process().reader.flush(); });
    std::at_quick_exit([] { process().reader.flush(); });
    next_terminate_ = std::set_terminate(on_terminate);

    struct sigaction action{};
    action.sa_handler = on_abort;
    action.sa_flags = SA_ONSTACK;
    sigaction(SIGABRT, &action, &next_abort_);
  }

  // Hands the signal on by raising it again, so the earlier handler gets its own flags and mask.
  static void on_abort(int signal) {
    const int saved = errno;
    process().watcher.flush_from_signal();
    sigaction(signal, &process().next_abort_, nullptr);
    raise(signal);
    errno = saved;
  }

  [[noreturn]] static void on_terminate() {
    process().watcher.flush_from_signal();
    const std::terminate_handler next = process().next_terminate_;
    if (next != nullptr && !would_repeat_report(next)) next();
    std::abort();
  }

  // libstdc++'s own handler prints what() of the exception, which may be the report once more.
  static bool would_repeat_report([[maybe_unused]] std::terminate_handler handler) {
#ifdef __GLIBCXX__
    if (handler != __gnu_cxx::__verbose_terminate_handler || !std::current_exception())
      return false;
    try {
      std::rethrow_exception(std::current_exception());
    } catch (const error& e) {
      if (e.faults().empty() || e.faults().front().device < 0) return false;
      say("nothing caught the fl::error for this report, so the program ends.");
      return true;
    } catch (...) {
      return false;
    }
#else
    return false;
#endif
  }

  void lock_all() {
    start_mutex_.lock();
    connector.mutex.lock();
    reader.mutex.lock();
    bindings.mutex.lock();
  }

  void unlock_all() {
    bindings.mutex.unlock();
    reader.mutex.unlock();
    connector.mutex.unlock();
    start_mutex_.unlock();
  }

  std::mutex start_mutex_;
  std::atomic<bool> configured_{false};
  std::atomic<bool> hooks_wanted_{false};
  std::atomic<std::terminate_handler> next_terminate_{nullptr};
  struct sigaction next_abort_{};
};

// Hidden, so that each library's calls go through its own anchor and keep it loaded.
inline process_state& process() {
  constexpr uint64_t layout =
      process_state::layout_version << 48 | sizeof(fault) << 32 | sizeof(process_state);
  return singleton<process_state>(layout, process_state::announce);
}

}  // namespace faultline::detail
