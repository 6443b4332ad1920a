// Warp meetings and block barriers.
#include "machine/synchronise.hpp"

namespace emulator {
namespace {

bool operator==(const rendezvous& a, const rendezvous& b) {
  return a.complete == b.complete && a.members == b.members && a.tag == b.tag;
}

void complete_if_all_met(warp& w, rendezvous meeting) {
  const u32 lanes = meeting.members & w.live;
  if ((w.waiting & lanes) != lanes) return;
  bool agreed = true;
  for_each_bit(lanes, [&](u32 lane) { agreed = agreed && w.lanes[lane].meeting == meeting; });
  if (!agreed) return;
  w.waiting &= ~lanes;
  for_each_bit(lanes, [&](u32 lane) { w.lanes[lane].state = thread_state::running; });
  meeting.complete(w, lanes);
  for_each_bit(lanes, [&](u32 lane) {
    thread& member = w.lanes[lane];
    if (member.state == thread_state::running) member.world->wake(member);
  });
}

template <class Visit>
void for_each_live_thread(block& b, u32 warps, Visit visit) {
  for_each_bit(warps, [&](u32 number) {
    const warp& w = b.warps[number];
    for_each_bit(w.live, [&](u32 lane) { visit(w.lanes[lane]); });
  });
}

barrier_reduction reduction_of(const thread& t) {
  return static_cast<barrier_reduction>(t.current().mode.variant);
}

void release_if_complete(block& b, barrier& gate) {
  const bool complete = gate.expected == 0
                            ? (b.live_warps & ~gate.arrived) == 0
                            : __builtin_popcount(gate.arrived) * warp_size >= gate.expected;
  if (!complete) return;
  u32 voters = 0;
  u32 ayes = 0;
  for_each_live_thread(b, gate.waiting, [&](const thread& t) {
    if (reduction_of(t) == barrier_reduction::none) return;
    ++voters;
    ayes += t.get<bool>(t.current().operand[3]) != t.current().mode.negated;
  });
  for_each_live_thread(b, gate.waiting, [&](thread& t) {
    const slot result = t.current().operand[0];
    if (reduction_of(t) == barrier_reduction::count) t.set(result, ayes);
    if (reduction_of(t) == barrier_reduction::all) t.set(result, ayes == voters);
    if (reduction_of(t) == barrier_reduction::any) t.set(result, ayes != 0);
    t.world->wake(t);
  });
  gate = {};
}

}  // namespace

void meet(thread& t, rendezvous meeting) {
  if ((meeting.members >> t.lane() & 1) == 0) {
    throw unsupported{
        join({"undefined behaviour: the mask ", hexadecimal(meeting.members), " omits this lane"})};
  }
  t.meeting = meeting;
  t.state = thread_state::blocked;
  t.own_warp().waiting |= 1U << t.lane();
  complete_if_all_met(t.own_warp(), meeting);
}

void arrive(warp& arriving, u32 barrier_number, u32 expected_threads, bool wait) {
  block& b = *arriving.lanes->home;
  barrier& gate = b.barriers[barrier_number];
  const u32 bit = 1U << arriving.lanes->rank / warp_size;
  if ((gate.arrived & bit) != 0 || (gate.arrived != 0 && gate.expected != expected_threads)) {
    throw unsupported{"undefined behaviour: a warp arrives twice, or with another thread count"};
  }
  gate.arrived |= bit;
  gate.expected = expected_threads;
  if (wait) {
    gate.waiting |= bit;
    for_each_live_thread(b, bit, [](thread& t) { t.state = thread_state::blocked; });
  }
  release_if_complete(b, gate);
}

void exit_thread(thread& t) {
  t.state = thread_state::exited;
  ++t.world->progress;
  warp& w = t.own_warp();
  w.live &= ~(1U << t.lane());
  for_each_bit(w.waiting, [&](u32 lane) {
    if (w.waiting >> lane & 1) complete_if_all_met(w, w.lanes[lane].meeting);
  });
  if (w.live != 0) return;
  t.home->live_warps &= ~(1U << t.rank / warp_size);
  for (barrier& gate : t.home->barriers) {
    if (gate.arrived != 0) release_if_complete(*t.home, gate);
  }
}

}  // namespace emulator
