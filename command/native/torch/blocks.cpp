// Keeps the list of the blocks that PyTorch's CUDA allocator has handed out. They bound a pointer
// that instrumented code did not take from a tensor: an integer address, a TensorInfo, a workspace.
//
// This is a library of its own, built once for each PyTorch. run/startup/ loads it as PyTorch
// starts CUDA, and the runtime finds it by its symbol.
#include <c10/cuda/CUDACachingAllocator.h>
#include <pthread.h>

#include <map>
#include <mutex>

#include "../runtime/torch_blocks.hpp"

namespace {

using faultline_run::torch_block;

// PyTorch calls in with its allocator's lock held, so nothing else is called under this mutex.
struct block_list {
  std::mutex mutex;
  std::map<std::uint64_t, torch_block> by_address;
  std::uint64_t serial = 0;
};

// It is never destroyed, since tensors are freed while the program exits.
block_list& blocks() {
  static auto* const list = new block_list;
  return *list;
}

}  // namespace

extern "C" void faultline_torch_blocks_near(std::uint64_t address,
                                            faultline_run::nearby_blocks& found) {
  const std::scoped_lock lock(blocks().mutex);
  const auto& all = blocks().by_address;
  auto block = all.upper_bound(address);
  found = {};
  if (block != all.end()) found[2] = block->second;
  for (int n = 1; n >= 0 && block != all.begin(); --n) found[n] = (--block)->second;
}

// Returns 0 if PyTorch uses another allocator than its own, which cannot be followed.
extern "C" int faultline_torch_follow_blocks() {
  const auto follow = [](const auto& entry) {
    using trace = std::decay_t<decltype(entry)>;
    const auto address = static_cast<std::uint64_t>(entry.addr_);
    const std::scoped_lock lock(blocks().mutex);
    if (entry.action_ == trace::ALLOC) {
      blocks().by_address[address] = {address, entry.size_, ++blocks().serial};
    } else if (entry.action_ == trace::FREE_REQUESTED) {
      blocks().by_address.erase(address);
    }
  };
  try {
    c10::cuda::CUDACachingAllocator::attachAllocatorTraceTracker(follow);
  } catch (const std::exception&) {
    return 0;
  }
  // A forked child frees tensors, and may have inherited the mutex locked. It cannot use CUDA, so
  // it starts afresh. Locking before the fork could deadlock with the runtime's own mutex.
  pthread_atfork(nullptr, nullptr, [] { new (&blocks()) block_list; });
  return 1;
}
