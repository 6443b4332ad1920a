// How threads wait for each other, and how an exit lets the others go on.
#pragma once

#include "machine/thread.hpp"

namespace emulator {

// Blocks the thread until every member lane that has not exited asks for the same meeting.
void meet(thread& t, rendezvous meeting);

// A barrier counts warps, as hardware does: call this once all of a warp's live lanes have met.
void arrive(warp& arriving, u32 barrier_number, u32 expected_threads, bool wait);

void exit_thread(thread& t);

// What bar.red computes, as an instruction's variant. Its operands are a result and a predicate.
enum class barrier_reduction : u8 { none, count, all, any };

}  // namespace emulator
