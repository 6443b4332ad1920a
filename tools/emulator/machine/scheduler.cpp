// Interleaves the threads of several blocks by a seeded schedule, and watches for deadlock.
#include "machine/scheduler.hpp"

#include <algorithm>
#include <cstdio>

namespace emulator {
namespace {

// A turn lasts from 1 to 2^11 instructions, so any two accesses of a thread can be split.
constexpr u32 turn_bits = 11;
// After a fault the other threads get up to 2^9 more turns between them.
constexpr u32 grace_bits = 9;
// After this many instructions without progress, the threads are examined for endless loops.
constexpr u64 stall_interval = u64{1} << 22;
constexpr u32 longest_spin = 1 << 12;

std::vector<u64> snapshot(const thread& t) {
  std::vector<u64> state{t.carry};
  for (std::size_t k = 0; k < t.depth; ++k) {
    state.push_back(reinterpret_cast<u64>(t.frames[k].return_to));
    state.insert(state.end(), t.frames[k].words.begin(), t.frames[k].words.end());
  }
  return state;
}

std::string describe_failed_wait(const thread& t) {
  if (!t.last_failed_wait) return {};
  const auto found = t.home->mbarriers.find(t.last_failed_wait->address);
  if (found == t.home->mbarriers.end()) return {};
  return join({"\n    its mbarrier at ", hexadecimal(found->first), " ", found->second.describe()});
}

class scheduler {
 public:
  scheduler(const launch& description, random_source& random)
      : world_(description), random_(&random) {
    const u64 count = description.grid_size.volume();
    blocks_.resize(count < resident_blocks ? count : resident_blocks);
    for (block& b : blocks_) {
      furnish(b);
      start_next(b);
    }
  }

  outcome run() {
    kill_if_due();
    while (!world_.ready.empty() && !first_fault_) {
      take_turn();
      watch_progress();
    }
    if (first_fault_) {
      for (u32 n = random_->any_magnitude(grace_bits); n > 0 && !world_.ready.empty(); --n) {
        take_turn();
      }
      world_.to_host.deliver_some(*random_);
    } else {
      for (const block& b : blocks_) {
        if (b.live_warps != 0) report_deadlock("every thread waits for another");
      }
      world_.to_host.deliver_all();
    }
    std::fflush(stdout);
    return {first_fault_,         world_.instructions, world_.instructions + world_.slept,
            world_.system_fences, world_.reached,      had_effect()};
  }

 private:
  // Each thread's exit counts as progress, so any more than that is a change to memory.
  bool had_effect() const {
    const launch& config = world_.config;
    const u64 exits = config.grid_size.volume() * config.block_size.volume();
    return first_fault_ || config.code.may_print || world_.progress != exits;
  }

  // Gives a resident block the storage that each block to run in its place will use.
  void furnish(block& b) {
    b.threads.resize(world_.config.block_size.volume());
    for (u32 rank = 0; rank < b.threads.size(); ++rank) {
      thread& t = b.threads[rank];
      t.rank = rank;
      t.home = &b;
      t.world = &world_;
      if (t.lane() == 0) b.warps.push_back({&t});
    }
    kernel code = world_.config.code;
    code.shared[world_.config.owner->dynamic_shared_address()] = world_.config.dynamic_shared_bytes;
    b.shared_storage.resize(code.static_shared_bytes());
    u8* next = b.shared_storage.data();
    for (const auto& [address, bytes] : code.shared) {
      b.shared.resize(address >> address_map::cell_bits);
      b.shared.push_back({address, bytes, next, memory_kind::shared});
      next += bytes;
    }
    b.shared.resize(std::max<u64>(b.shared.size(), address_map::first_variable_cell));
    b.shared[address_map::reserved_shared >> address_map::cell_bits] = {
        address_map::reserved_shared, sizeof b.reserved_shared, b.reserved_shared,
        memory_kind::shared};
  }

  void start_next(block& b) {
    if (started_ == world_.config.grid_size.volume() || first_fault_) return;
    b.number = started_++;
    b.index = world_.config.grid_size.position(b.number);
    b.live_warps = static_cast<u32>(low_bits(static_cast<u32>(b.warps.size())));
    for (barrier& gate : b.barriers) gate = {};
    b.mbarriers.clear();
    b.shared_storage.assign(b.shared_storage.size(), poison_byte);
    std::memset(b.reserved_shared, 0, sizeof b.reserved_shared);
    for (thread& t : b.threads) {
      t.own_warp().live |= 1U << t.lane();
      t.start(*world_.config.code.entry);
    }
  }

  void execute(thread& t, u32 limit) {
    u32 count = 0;
    try {
      do {
        const instruction& next = *t.pc++;
        ++count;
        if (t.get<u32>(next.guard) != next.skip_when) next.run(t, next);
      } while (count < limit && t.state == thread_state::running);
    } catch (const fault& raised) {
      t.state = thread_state::dead;
      if (!first_fault_ && environment().verbose) {
        print_diagnostic(join({raised.detail, "\n  by ", t.describe()}));
      }
      first_fault_ = first_fault_.value_or(raised.kind);
    } catch (const unsupported& error) {
      stop(join({error.reason, "\n  in ", t.describe()}));
    }
    world_.instructions += count;
    if (t.state == thread_state::yielding) t.state = thread_state::running;
    charge_for_stall(t, count);
  }

  // The last resort, for endless loops whose state never repeats.
  void charge_for_stall(thread& t, u32 count) const {
    t.stalled_for = t.progress_seen == world_.progress ? t.stalled_for + count : 0;
    t.progress_seen = world_.progress;
    if (stall_limit_ == 0 || t.stalled_for <= stall_limit_ || first_fault_) return;
    report_deadlock(
        join({"one thread ran ", decimal(stall_limit_),
              " instructions (CUDA_EMULATOR_STALL_LIMIT) while none exited or changed memory"}));
  }

  // Lets the thread at a position in the ready list run for up to `limit` instructions.
  void give_turn(std::size_t position, u32 limit) {
    const u64 left = world_.config.kill_after - world_.instructions;
    if (left == 0) return;
    thread& t = *world_.ready[position];
    execute(t, left < limit ? static_cast<u32>(left) : limit);
    if (t.state != thread_state::running) {
      t.queued = false;
      world_.ready[position] = world_.ready.back();
      world_.ready.pop_back();
      if (t.home->live_warps == 0) start_next(*t.home);
    }
    kill_if_due();
  }

  void kill_if_due() {
    if (world_.instructions != world_.config.kill_after || world_.ready.empty()) return;
    first_fault_ = first_fault_.value_or(fault_kind::illegal_address);
  }

  void take_turn() {
    const u32 position = random_->below(world_.ready.size());
    give_turn(position, 1 + random_->any_magnitude(turn_bits));
  }

  // Whether the thread, run alone, returns to exactly its present state, having changed nothing
  // and read nothing that the host can change. A wait that counts its attempts never does.
  bool spins(std::size_t position) {
    const thread& t = *world_.ready[position];
    const instruction* start = t.pc;
    const std::vector<u64> before = snapshot(t);
    const u64 host_reads = world_.host_reads;
    for (u32 n = 0; n < longest_spin; ++n) {
      give_turn(position, 1);
      if (world_.progress != last_progress_ || world_.host_reads != host_reads) return false;
      if (!t.queued) return false;
      if (t.pc == start && snapshot(t) == before) return true;
    }
    return false;
  }

  // cuda::barrier's wait reads the clock, so its state never repeats. While every thread that can
  // run keeps testing an mbarrier in vain, they share one stall limit instead of having one each.
  void watch_mbarrier_waits() {
    bool all_wait = !world_.ready.empty() && world_.host_reads == host_reads_examined_;
    for (const thread* t : world_.ready) {
      all_wait = all_wait && t->last_failed_wait && t->last_failed_wait->when >= last_examined_;
    }
    if (!all_wait) waiting_since_ = world_.instructions;
    if (stall_limit_ == 0 || world_.instructions - waiting_since_ <= stall_limit_ || first_fault_)
      return;
    report_deadlock(
        join({"every thread that can run has waited for an mbarrier for ", decimal(stall_limit_),
              " instructions in all (CUDA_EMULATOR_STALL_LIMIT)"}));
  }

  void watch_progress() {
    if (world_.progress != last_progress_) {
      last_progress_ = world_.progress;
      last_examined_ = waiting_since_ = world_.instructions;
    }
    if (world_.instructions - last_examined_ < stall_interval) return;
    if (world_.host_reads != host_reads_examined_) {
      world_.to_host.deliver_all();  // The threads may be waiting for the host's answer to these.
    }
    watch_mbarrier_waits();
    std::size_t spinning = 0;
    while (stall_limit_ != 0 && spinning < world_.ready.size() && spins(spinning)) ++spinning;
    if (spinning != 0 && spinning == world_.ready.size() && !first_fault_) {
      report_deadlock("every thread that can run repeats the same loop");
    }
    last_examined_ = world_.instructions;
    host_reads_examined_ = world_.host_reads;
  }

  // Shows one thread for each place at which threads are stuck.
  [[noreturn]] void report_deadlock(std::string_view reason) const {
    std::string message = join({"deadlock: ", reason});
    std::map<const instruction*, bool> shown;
    for (const block& b : blocks_) {
      for (const thread& t : b.threads) {
        if (t.state == thread_state::exited || !shown.emplace(t.pc, true).second) continue;
        const char* verb = t.state == thread_state::blocked ? "\n  waiting: " : "\n  running: ";
        if (shown.size() <= 8) message += verb + t.describe() + describe_failed_wait(t);
      }
    }
    if (const u64 unstarted = world_.config.grid_size.volume() - started_) {
      message +=
          join({"\n  not started: ", decimal(unstarted), " of ",
                decimal(world_.config.grid_size.volume()), " blocks, since the emulator runs only ",
                decimal(resident_blocks), " at a time"});
    }
    stop(message);
  }

  grid world_;
  random_source* random_;
  std::vector<block> blocks_;
  u64 started_ = 0;
  std::optional<fault_kind> first_fault_;

  u64 last_progress_ = 0;
  u64 stall_limit_ = environment().stall_limit;
  u64 last_examined_ = 0;
  u64 waiting_since_ = 0;  // When a thread last did more than wait for an mbarrier.
  u64 host_reads_examined_ = 0;
};

}  // namespace

outcome run(const launch& description, random_source& random) {
  return scheduler(description, random).run();
}

}  // namespace emulator
