// The forms in which device code reaches the emulator: fat binaries, machine code and plain PTX.
#pragma once

#include <map>

#include "support.hpp"

namespace emulator {

// A copy of all that the emulator needs of an image, which its owner may then free.
struct device_code {
  std::string text;
  // The registers that ptxas gave each thread of each kernel, by mangled name. Empty unless there
  // is machine code for this device.
  std::map<std::string, u32, std::less<>> register_counts;
};

// Thrown for an image that has only machine code, and none for this device.
struct built_for_another_gpu {};

// Takes the wrapper that nvcc passes to __cudaRegisterFatBinary, or the fat binary itself.
device_code read_fatbin(const void* image);
bool is_fatbin(const void* image);

// The text is empty unless the machine code was built with -lineinfo or -G.
device_code read_cubin(const void* image);
bool is_cubin(const void* image);

// Whether machine code for an architecture, such as 90, would run on the device.
bool suits_device(u32 architecture);

// Unpacks an entry of a fat binary, which nvcc compresses with zstd or LZ4.
std::string decompress(std::string_view packed, u64 unpacked_bytes);

}  // namespace emulator
