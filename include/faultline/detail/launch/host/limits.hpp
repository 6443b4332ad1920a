// Finds the limit that a launch's geometry breaks, and says what to do about it.
#pragma once

#include <optional>

#include <faultline/detail/launch/host/request.hpp>
#include <faultline/detail/runtime/output/text.hpp>

namespace faultline::detail {

// These are the same on every GPU from sm_75 on.
inline constexpr uint64_t max_grid_size[] = {2147483647, 65535, 65535};
inline constexpr uint64_t max_block_threads = 1024;
inline constexpr uint64_t max_block_depth = 64;
inline constexpr int registers_of_a_block = 65536;

struct broken_limit {
  uint64_t given;
  uint64_t least;
  uint64_t most;
  std::string message;
};

inline uint64_t volume_of(const unsigned (&sizes)[3]) {
  return saturating_mul(uint64_t{sizes[0]} * sizes[1], sizes[2]);
}

FAULTLINE_COLD std::string size_is(const char* what, int axis, uint64_t size) {
  return std::string(what) + '.' + "xyz"[axis] + " is " + std::to_string(size);
}

FAULTLINE_COLD std::string exceeds(uint64_t limit) {
  return ", which exceeds the limit of " + std::to_string(limit) + ". ";
}

FAULTLINE_COLD broken_limit empty_dimension(const char* what, int axis, uint64_t most) {
  return {0, 1, most,
          size_is(what, axis, 0) +
              ", so nothing runs. It must be at least 1: return early when there is no work."};
}

FAULTLINE_COLD broken_limit grid_too_large(int axis, uint64_t size) {
  const std::string fix =
      axis == 0 ? "Look for a negative count or an overflow, or let each block loop over its share."
                : "Put this count in grid.x, which allows " + std::to_string(max_grid_size[0]) +
                      ", or loop over it in the kernel.";
  const uint64_t most = max_grid_size[axis];
  return {size, 1, most, size_is("grid", axis, size) + exceeds(most) + fix};
}

FAULTLINE_COLD broken_limit block_too_large(uint64_t threads, uint64_t blocks) {
  const char* const fix = blocks <= max_block_threads
                              ? "The grid and the block may be swapped: the grid comes first. If "
                                "not, use more blocks of fewer threads."
                              : "Use more blocks of fewer threads.";
  return {
      threads, 1, max_block_threads,
      "The block has " + std::to_string(threads) + " threads" + exceeds(max_block_threads) + fix};
}

FAULTLINE_COLD broken_limit block_too_deep(uint64_t depth) {
  return {depth, 1, max_block_depth,
          size_is("block", 2, depth) + exceeds(max_block_depth) +
              "Put this count in block.x or block.y, which allow " +
              std::to_string(max_block_threads) + '.'};
}

// A multiprocessor's registers are split into four partitions. Each gives them to whole warps, in
// multiples of 256.
inline int threads_that_registers_allow(int registers) {
  const int per_warp = (registers * 32 + 255) / 256 * 256;
  return per_warp == 0 ? registers_of_a_block : registers_of_a_block / 4 / per_warp * 4 * 32;
}

FAULTLINE_COLD broken_limit block_too_large_for_kernel(uint64_t threads,
                                                       const kernel_facts& kernel) {
  const std::string given = std::to_string(threads);
  const std::string most = std::to_string(kernel.max_threads);
  const bool is_by_registers = threads_that_registers_allow(kernel.registers) <= kernel.max_threads;
  const std::string cause =
      is_by_registers ? std::to_string(kernel.registers) + " registers a thread" : "launch bounds";
  return {threads, 1, static_cast<uint64_t>(kernel.max_threads),
          "The block has " + given + " threads, and this kernel's " + cause + " allow " + most +
              ". Use at most " + most + " threads, or declare the kernel with __launch_bounds__(" +
              given + ")" + (is_by_registers ? ", which makes it use fewer registers." : ".")};
}

FAULTLINE_COLD broken_limit too_much_shared_memory(uint64_t bytes, const kernel_facts& kernel,
                                                   const device_facts& device) {
  const std::string given = std::to_string(bytes);
  const std::string asks = "The launch asks for " + given + " bytes of dynamic shared memory, and ";
  const uint64_t most = device.max_shared_bytes - kernel.static_shared_bytes;
  if (bytes > most) {
    const std::string beside =
        " beside the kernel's " + std::to_string(kernel.static_shared_bytes) + " static ones";
    return {bytes, 0, most,
            asks + "this device allows at most " + std::to_string(most) +
                (kernel.static_shared_bytes != 0 ? beside : "") + ". Use smaller tiles."};
  }
  return {bytes, 0, kernel.max_dynamic_shared_bytes,
          asks + "this kernel may have " + std::to_string(kernel.max_dynamic_shared_bytes) +
              ". Call cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, " +
              given + ") first, on each device."};
}

inline std::optional<broken_limit> first_broken_limit(const launch_geometry& geometry,
                                                      const kernel_facts& kernel,
                                                      const launch_calls& calls) {
  for (int axis = 0; axis < 3; ++axis) {
    if (geometry.grid[axis] == 0) return empty_dimension("grid", axis, max_grid_size[axis]);
  }
  for (int axis = 0; axis < 3; ++axis) {
    if (geometry.block[axis] == 0) {
      return empty_dimension("block", axis, axis == 2 ? max_block_depth : max_block_threads);
    }
    if (geometry.grid[axis] > max_grid_size[axis]) return grid_too_large(axis, geometry.grid[axis]);
  }
  const uint64_t threads = volume_of(geometry.block);
  if (threads > max_block_threads) return block_too_large(threads, volume_of(geometry.grid));
  if (geometry.block[2] > max_block_depth) return block_too_deep(geometry.block[2]);
  if (threads > static_cast<uint64_t>(kernel.max_threads)) {
    return block_too_large_for_kernel(threads, kernel);
  }
  if (geometry.shared_bytes > kernel.max_dynamic_shared_bytes) {
    return too_much_shared_memory(geometry.shared_bytes, kernel, calls.inspect_device());
  }
  return std::nullopt;
}

}  // namespace faultline::detail
