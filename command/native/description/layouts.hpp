// The bytes that checked device code and the host's runtime exchange.
//
// This folder is all that the pass (instrument/) and the runtime (runtime/) know of each other.
// The pass describes each module that it has checked (module.hpp), and the description is compiled
// into the object as text (archive.hpp). From it the runtime fills a table for each launch, and
// turns the few numbers that a failed test records into a report.
#pragma once

#include <cstdint>

namespace faultline_run {

// A checked copy of a kernel has two more parameters. Its table has a buffer_entry for each pointer
// that the pass found among the arguments, and an address_window for each test against one. Its
// directory has a buffer_entry for every pointer that was passed, sorted by value, in which the
// kernel looks up a pointer that it has loaded. As parameters, both stay valid on any stream and
// in a captured graph.

inline constexpr std::uint64_t highest_address = ~std::uint64_t{0};
// Some kernels add whole addresses to a null pointer, so only those below this are faults.
inline constexpr std::uint64_t null_page_end = std::uint64_t{1} << 32;

struct buffer_entry {
  std::uint64_t pointer = highest_address;  // As it was passed.
  // An access must lie in [low, high), which is more than the buffer if its owner is in doubt.
  std::uint64_t low = 0;
  std::uint64_t high = highest_address;

  // Only a report reads the rest.
  std::uint64_t begin = 0;  // 0 for a null pointer, and for memory of unknown size.
  std::uint64_t bytes = 0;
  std::uint32_t geometry = 0;      // A tensor's key in the runtime's table of geometries.
  std::uint32_t launch = 0;        // The key of a Triton kernel's launch.
  std::int32_t binding = 0;        // In the library's table of bindings.
  std::uint32_t element_size = 0;  // 0 for memory of no type.
};

// The least and the greatest base address for which a group of accesses is in bounds.
struct address_window {
  std::uint64_t least;
  std::uint64_t greatest;
};

// The same for an index that the base is made from. It is signed if the index is.
struct index_window {
  std::uint32_t least;
  std::uint32_t greatest;
};

// A module's one variable, which the host sets in each context.
struct module_variable {
  std::uint64_t channel;
  std::uint64_t module;  // The runtime's number for it.
};

// What a test of a group of accesses puts in device_record::values.
enum access_value : std::uint8_t { base_value, low_value, size_value };

// What a failed test writes to its slot of the channel.
struct device_record {
  std::uint32_t module;
  std::uint32_t test;  // An index into site_tables::tests.
  // The calls that led here from the kernel: see described_function.
  std::uint64_t call_path;
  // Whose bounds they were: 0 for nobody's, an index into site_tables::objects plus one, or else
  // the device address of the entry that `buffer` is a copy of.
  std::uint64_t owner;
  std::uint32_t dynamic_shared_bytes;
  buffer_entry buffer;
  // By access_value. The test of an index gives each index, then each extent, then each stride.
  std::uint64_t values[24];

  bool has_buffer() const { return owner >= null_page_end; }
};

}  // namespace faultline_run
