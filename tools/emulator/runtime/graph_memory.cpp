// Makes the nodes that allocate and free a graph's memory, and keeps CUDA's rules for them.
#include "runtime/graph_memory.hpp"

#include <algorithm>

namespace emulator {

cudaError_t capture_allocation(runtime& state, cudaStream_t handle, void** result, u64 bytes) {
  if (!result) return cudaErrorInvalidValue;
  if (bytes == 0) return answer(result, nullptr);
  if (bytes > limits::global_bytes) return cudaErrorMemoryAllocation;
  const u64 address = state.memory.plan_allocation(current_device(), bytes);
  state.current().graph_allocations[address].owner = capture_of(state, handle)->graph;
  *result = reinterpret_cast<void*>(address);
  const auto run = [=](runtime& now) {
    if (!now.memory.allocate_planned(address)) stop("the host has no room for a graph's memory");
    return cudaSuccess;
  };
  task allocation{cudaGraphNodeTypeMemAlloc, run};
  allocation.graph_allocation = address;
  return submit(state, handle, allocation);
}

// Either its own graph frees an allocation or other graphs do, and no graph does so twice.
cudaError_t capture_free(runtime& state, cudaStream_t handle, const void* pointer) {
  const auto found = state.current().graph_allocations.find(address_of(pointer));
  if (found == state.current().graph_allocations.end()) return cudaErrorInvalidValue;
  auto& [owner, freed_by] = found->second;
  cudaGraph_t graph = capture_of(state, handle)->graph;
  if (freed_by.count(graph) || freed_by.count(owner) || (graph == owner && !freed_by.empty()))
    return cudaErrorInvalidValue;
  freed_by.insert(graph);
  task release = free_task(pointer);
  release.graph_allocation = address_of(pointer);
  return submit(state, handle, release);
}

task free_task(const void* pointer) {
  const auto run = [=](runtime& now) {
    if (const region* found = now.memory.find(address_of(pointer))) now.memory.release(*found);
    return cudaSuccess;
  };
  return {cudaGraphNodeTypeMemFree, run};
}

bool has_memory_nodes(const std::vector<task>& tasks) {
  return std::any_of(tasks.begin(), tasks.end(),
                     [](const task& node) { return node.graph_allocation != 0; });
}

void free_allocations(runtime& state, const std::vector<task>& tasks) {
  for (const task& node : tasks) {
    if (node.type != cudaGraphNodeTypeMemAlloc) continue;
    if (const region* found = state.memory.find(node.graph_allocation))
      state.memory.release(*found);
  }
}

bool can_run_memory_nodes(const runtime& state, const std::vector<task>& tasks) {
  std::set<u64> allocated;
  for (const task& node : tasks) {
    const u64 address = node.graph_allocation;
    if (address == 0) continue;
    const bool exists = allocated.count(address) || state.memory.find(address);
    if (exists != (node.type == cudaGraphNodeTypeMemFree)) return false;
    allocated.insert(address);
  }
  return true;
}

}  // namespace emulator
