// The entry points that describe, instantiate and launch the graphs that captures make.
#include "runtime/graph_memory.hpp"
#include "runtime/held_stream.hpp"
#include "runtime/state.hpp"

using namespace emulator;

namespace {

// The nodes of each finished graph, and of each capture in progress.
std::map<cudaGraph_t, const std::vector<task>*> all_graphs(const context& device) {
  std::map<cudaGraph_t, const std::vector<task>*> graphs;
  for (const auto& [graph, tasks] : device.graphs) graphs[graph] = &tasks;
  for (const auto& [handle, s] : device.streams) {
    if (s.capturing) graphs[s.capturing->graph] = &s.capturing->tasks;
  }
  return graphs;
}

// Null for a bad handle.
const std::vector<task>* nodes_of(const context& device, cudaGraph_t graph) {
  return all_graphs(device)[graph];
}

}  // namespace

extern "C" {

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, std::size_t* count) {
  return api_call(call_kind::usable, [&](runtime& state) {
    const std::vector<task>* tasks = nodes_of(state.current(), graph);
    if (!tasks || !count) return cudaErrorInvalidValue;
    for (std::size_t k = 0; nodes && k < *count; ++k)
      nodes[k] = k < tasks->size() ? (*tasks)[k].node : nullptr;
    if (!nodes || *count > tasks->size()) *count = tasks->size();
    return cudaSuccess;
  });
}

cudaError_t cudaGraphNodeGetType(cudaGraphNode_t node, cudaGraphNodeType* type) {
  return api_call(call_kind::usable, [&](runtime& state) {
    for (const auto& [graph, tasks] : all_graphs(state.current())) {
      for (const task& candidate : *tasks) {
        if (candidate.node == node) return answer(type, candidate.type);
      }
    }
    return cudaErrorInvalidValue;
  });
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph,
                                 unsigned long long flags) {
  constexpr u64 known =
      cudaGraphInstantiateFlagAutoFreeOnLaunch | cudaGraphInstantiateFlagUseNodePriority;
  if (flags & ~known) stop("unknown flags in cudaGraphInstantiate");
  const bool frees_on_launch = flags & cudaGraphInstantiateFlagAutoFreeOnLaunch;
  return api_call(call_kind::usable, [&](runtime& state) {
    context& device = state.current();
    const std::vector<task>* tasks = nodes_of(device, graph);
    if (!executable || !tasks) return cudaErrorInvalidValue;
    // A graph with memory nodes has one instance at a time.
    for (const auto& [handle, other] : device.executables) {
      if (other.source == graph && has_memory_nodes(*tasks)) return cudaErrorInvalidValue;
    }
    *executable = state.new_handle<cudaGraphExec_t>();
    device.executables[*executable] = {graph, frees_on_launch, *tasks};
    return cudaSuccess;
  });
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* executable, cudaGraph_t graph,
                                          unsigned long long flags) {
  return cudaGraphInstantiate(executable, graph, flags);
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t handle) {
  return api_call(call_kind::usable, [&](runtime& state) {
    if (!state.current().executables.count(executable)) return cudaErrorInvalidValue;
    const executable_graph& launched = state.current().executables[executable];
    const std::vector<task>& tasks = launched.tasks;
    if (has_memory_nodes(tasks) && (capture_of(state, handle) || is_held(state, handle))) {
      throw unsupported{
          "unsupported launch of a graph with memory nodes on a stream that is capturing or held"};
    }
    if (launched.frees_on_launch) free_allocations(state, tasks);
    // In a context that has died, an earlier launch may never have reached its free nodes.
    if (state.current().fault == cudaSuccess && !can_run_memory_nodes(state, tasks))
      return cudaErrorInvalidValue;
    for (const task& next : tasks) {
      if (const cudaError_t status = submit(state, handle, next)) return status;
    }
    return cudaSuccess;
  });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  return api_call(call_kind::usable, [&](runtime& state) {
    return state.current().graphs.erase(graph) ? cudaSuccess : cudaErrorInvalidValue;
  });
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  return api_call(call_kind::usable, [&](runtime& state) {
    return state.current().executables.erase(executable) ? cudaSuccess : cudaErrorInvalidValue;
  });
}

}  // extern "C"
