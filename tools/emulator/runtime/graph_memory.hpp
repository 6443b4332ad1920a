// Memory that a graph owns. It has its address from the capture on, but exists only from when its
// allocation node runs until it is freed.
#pragma once

#include "runtime/state.hpp"

namespace emulator {

// cudaMallocAsync and cudaFreeAsync, for a stream that is capturing.
cudaError_t capture_allocation(runtime& state, cudaStream_t handle, void** result, u64 bytes);
cudaError_t capture_free(runtime& state, cudaStream_t handle, const void* pointer);

// Frees an allocation, if it still exists when the task runs.
task free_task(const void* pointer);

bool has_memory_nodes(const std::vector<task>& tasks);

// Frees whatever the tasks have allocated, and is still there.
void free_allocations(runtime& state, const std::vector<task>& tasks);

// False if the tasks would allocate memory that exists, or free memory that does not.
bool can_run_memory_nodes(const runtime& state, const std::vector<task>& tasks);

}  // namespace emulator
