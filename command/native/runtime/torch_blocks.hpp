// How the runtime asks torch/blocks.cpp what PyTorch's allocator has handed out.
#pragma once

#include <array>
#include <cstdint>

namespace faultline_run {

struct torch_block {
  std::uint64_t begin;
  std::uint64_t bytes;   // As they were asked for, before any rounding.
  std::uint64_t serial;  // Never reused. It is 0 where there is no block.
};

// The last two blocks that start at or below an address, and the first that starts above it.
using nearby_blocks = std::array<torch_block, 3>;
using find_blocks_near = void(std::uint64_t address, nearby_blocks& found);

inline constexpr const char* blocks_near_symbol = "faultline_torch_blocks_near";

}  // namespace faultline_run
