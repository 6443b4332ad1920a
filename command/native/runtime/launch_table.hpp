// Fills the table of a kernel's checked copy, once the bounds of its buffers are known.
#pragma once

#include <cstring>

#include "../description/module.hpp"

namespace faultline_run {

inline bool has_no_bound(const buffer_entry& entry) {
  return entry.low == 0 && entry.high == highest_address;
}

inline address_window window_of_addresses(const window_request& request,
                                          const buffer_entry& entry) {
  constexpr address_window empty{1, 0};
  const auto clamped = [](__int128_t address) {
    return static_cast<std::uint64_t>(std::clamp<__int128_t>(address, 0, highest_address));
  };
  if (entry.pointer % request.alignment != 0) return empty;
  // With no bound, a base that has wrapped is allowed too.
  if (has_no_bound(entry)) return {0, highest_address};
  return {clamped(__int128_t{entry.low} - request.first),
          clamped(__int128_t{entry.high} - request.end)};
}

inline index_window window_of_indices(const window_request& request, const buffer_entry& entry) {
  constexpr index_window empty{1, 0};
  const auto rounded_down = [&](__int128_t bytes) {
    return (bytes < 0 ? bytes - (request.index_bytes - 1) : bytes) / request.index_bytes;
  };
  interval indices = limits_of(32, request.has_signed_index);
  if (!has_no_bound(entry)) {
    const __int128_t pointer = entry.pointer;
    indices = {std::max(indices.least, -rounded_down(pointer + request.first - entry.low)),
               std::min(indices.greatest, rounded_down(entry.high - pointer - request.end))};
  }
  if (entry.pointer % request.alignment != 0 || indices.greatest < indices.least) return empty;
  return {static_cast<std::uint32_t>(indices.least), static_cast<std::uint32_t>(indices.greatest)};
}

inline std::vector<char> table_for(const described_kernel& kernel,
                                   const std::vector<buffer_entry>& buffers) {
  std::vector<char> bytes(std::max(kernel.table_bytes, 16));
  const auto put = [&](int offset, const auto& entry) {
    std::memcpy(&bytes[offset], &entry, sizeof entry);
  };
  for (std::size_t n = 0; n < buffers.size(); ++n) put(kernel.buffers[n].table_offset, buffers[n]);
  for (const window_request& request : kernel.windows) {
    if (request.index_bytes != 0) {
      put(request.table_offset, window_of_indices(request, buffers[request.buffer]));
    } else {
      put(request.table_offset, window_of_addresses(request, buffers[request.buffer]));
    }
  }
  return bytes;
}

}  // namespace faultline_run
