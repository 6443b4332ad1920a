// Checks that the device can access all the memory that an argument of a launch is bound to.
#pragma once

#include <faultline/detail/launch/host/element_overlap.hpp>
#include <faultline/detail/runtime/channel/host_memory.hpp>
#include <faultline/detail/runtime/output/text.hpp>
#include <faultline/detail/runtime/process/cuda_driver.hpp>

namespace faultline::detail {

struct memory_problem {
  memory_space space;
  std::string message;
  bool is_unallocated = false;
};

// Explains why the current device has no pointer to `address`, or returns nothing if that is legal.
inline std::optional<memory_problem> find_inaccessible(const void* address,
                                                       const memory_facts& memory,
                                                       const launch_request& request) {
  const device_facts device = request.calls.inspect_device();
  if (memory.kind == cuda_memory::device) {
    if (memory.device == device.number) return std::nullopt;
    const std::string owner = std::to_string(memory.device);
    return memory_problem{memory_space::global,
                          "It is on device " + owner + ", and this launch is on device " +
                              std::to_string(device.number) +
                              ", which has no peer access to it. Call cudaSetDevice(" + owner +
                              ") or cudaDeviceEnablePeerAccess(" + owner +
                              ", 0) first, or copy it."};
  }
  if (memory.kind == cuda_memory::pinned || is_readable(address)) {
    if (device.can_access_pageable_memory) return std::nullopt;
    return memory_problem{
        memory_space::host,
        std::string("It is in host memory that the device cannot reach") +
            (memory.kind == cuda_memory::pinned
                 ? " at this address. Bind the address that cudaHostGetDevicePointer gives."
                 : ". Copy it to the device, or allocate it with cudaMallocManaged or "
                   "cudaMallocHost.")};
  }
  return memory_problem{memory_space::global,
                        "Its memory has been freed, or was never allocated. Keep the allocation "
                        "until the kernel has run, and bind it again when it is replaced.",
                        /*is_unallocated=*/true};
}

// Where the mapped memory that starts at `claimed.begin` ends. The driver describes one mapping at
// a time, and virtual memory can join several into one buffer.
inline uint64_t end_of_mappings(cuda_driver& driver, byte_range claimed) {
  uint64_t end = claimed.begin;
  while (end < claimed.end) {
    const std::optional<mapped_range> mapping = driver.mapping_at(end);
    if (!mapping) break;
    end = mapping->begin + mapping->bytes;
  }
  return end;
}

inline std::optional<memory_problem> find_too_long(byte_range claimed, uint64_t end,
                                                   const memory_facts& memory,
                                                   const launch_calls& calls) {
  const bool is_pinned = memory.kind == cuda_memory::pinned;
  if (is_pinned && calls.inspect_device().can_access_pageable_memory) return std::nullopt;
  return memory_problem{
      is_pinned ? memory_space::host : memory_space::global,
      "It is longer than its allocation: it takes " + std::to_string(claimed.end - claimed.begin) +
          " bytes, and the allocation ends after " + std::to_string(end - claimed.begin) +
          ". Allocate more, or bind fewer elements. cudaMalloc counts in bytes, "
          "and a binding in elements."};
}

// Why the device cannot use all of an argument's memory, or nothing if it can. Where CUDA cannot
// answer, the argument passes, since refusing it could be a false alarm.
inline std::optional<memory_problem> find_memory_problem(const element_layout& layout,
                                                         const launch_request& request,
                                                         cuda_driver& driver) {
  const byte_range claimed = bytes_of(layout);
  const auto* const lowest = reinterpret_cast<const void*>(claimed.begin);
  memory_facts memory{};
  if (claimed.empty() || !request.calls.inspect_memory(lowest, memory)) return std::nullopt;
  // With pageable access, CUDA gives a device pointer for any address, allocated or not.
  const bool is_reachable =
      memory.kind != cuda_memory::unknown && memory.on_current_device == lowest;
  if (!is_reachable && memory.kind != cuda_memory::managed) {
    if (auto problem = find_inaccessible(lowest, memory, request)) return problem;
  }
  if (memory.kind == cuda_memory::unknown) return std::nullopt;
  const uint64_t end = end_of_mappings(driver, claimed);
  if (end == claimed.begin || end >= claimed.end) return std::nullopt;
  return find_too_long(claimed, end, memory, request.calls);
}

// Whether a problem may come only from memory that is not allocated now, and do this launch no
// harm.
inline bool may_be_harmless(const memory_problem& problem, const launch_argument& argument,
                            bool is_output, const launch_request& request, cuda_driver& driver) {
  // A struct may keep a pointer that its kernel never touches, whose address may have been reused.
  if (argument.is_member && !is_output) {
    int allocation = 0;
    std::memcpy(&allocation, argument.binding_line, sizeof allocation);
    const bool is_replaced =
        allocation > 0 && allocation != driver.allocation_number(argument.layout.data);
    if (problem.is_unallocated || is_replaced) return true;
  }
  // A graph's memory has its address at once, but need not exist until that graph runs.
  return problem.is_unallocated && !request.calls.is_idle(request.geometry.stream);
}

}  // namespace faultline::detail
