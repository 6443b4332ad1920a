// Lays out the two parameters that a kernel's checked copy gains. One plan serves every target, so
// that the runtime need not know which one the driver has loaded.
#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <tuple>

#include "../description/module.hpp"

namespace faultline_run {

inline constexpr const char* table_parameter = "faultline_table";
inline constexpr const char* directory_parameter = "faultline_directory";

// A function searches this many entries of the directory, whichever kernel has called it.
inline constexpr int common_directory_entries = 32;

class table_plan {
 public:
  static constexpr int max_directory_entries = 256;
  static constexpr int max_table_bytes = 12 * 1024;
  // CUDA allows 32,764 bytes of parameters, from sm_70 and CUDA 12.1 on.
  static constexpr int max_original_bytes =
      32 * 1000 - max_table_bytes - max_directory_entries * static_cast<int>(sizeof(buffer_entry));

  described_kernel kernel;
  std::optional<launch_proof> proof{std::in_place};  // Nothing once any target has ruled it out.

  // The number of the buffer that a sum of these slots points into, unless the table is full.
  std::optional<int> buffer_for(const std::vector<parameter_slot>& slots) {
    if (const auto known = buffers_.find(slots); known != buffers_.end()) return known->second;
    const std::optional<int> offset = reserve(sizeof(buffer_entry), max_table_bytes);
    if (!offset) return std::nullopt;
    kernel.buffers.push_back({slots, *offset});
    return buffers_[slots] = static_cast<int>(kernel.buffers.size()) - 1;
  }

  // The offset of a window. They leave room for the buffers, since a test can do without one.
  std::optional<int> window_for(window_request wanted) {
    const auto key = std::tuple(wanted.buffer, wanted.first, wanted.end, wanted.alignment,
                                wanted.index_bytes, wanted.has_signed_index);
    if (const auto known = windows_.find(key); known != windows_.end()) return known->second;
    const std::optional<int> offset = reserve(sizeof(address_window), max_table_bytes / 3);
    if (!offset) return std::nullopt;
    wanted.table_offset = *offset;
    kernel.windows.push_back(wanted);
    return windows_[key] = *offset;
  }

  // Makes room for every pointer that the arguments could hold, up to `limit`. Returns the number
  // of entries to search, which is a power of two.
  int directory_for(int limit) {
    int words = 0;
    for (const int bytes : kernel.parameter_bytes) words += bytes / 8;
    int entries = 1;
    while (entries < std::min(words, limit)) entries *= 2;
    require_directory(entries);
    return entries;
  }

  void require_directory(int entries) {
    kernel.directory_entries = std::max(kernel.directory_entries, entries);
  }

  std::string parameters_text() const {
    const auto directory_bytes = kernel.directory_entries * static_cast<int>(sizeof(buffer_entry));
    return declaration(table_parameter, kernel.table_bytes) + ",\n" +
           declaration(directory_parameter, directory_bytes);
  }

 private:
  static std::string declaration(const char* name, int bytes) {
    return std::string(".param .align 16 .b8 ") + name + '[' + std::to_string(std::max(bytes, 16)) +
           ']';
  }

  std::optional<int> reserve(int bytes, int limit) {
    const int offset = kernel.table_bytes;
    if (offset + bytes > limit) return std::nullopt;
    kernel.table_bytes += (bytes + 15) / 16 * 16;
    return offset;
  }

  std::map<std::vector<parameter_slot>, int> buffers_;
  std::map<std::tuple<int, std::int64_t, std::int64_t, int, std::int64_t, bool>, int> windows_;
};

}  // namespace faultline_run
