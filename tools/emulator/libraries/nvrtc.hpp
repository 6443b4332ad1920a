// How the stand-in for NVRTC calls the real library, which does all the work.
#pragma once

namespace emulator {

extern const char* const real_nvrtc_path;

// Loads the real library on first use.
void* real_nvrtc_function(const char* name);

}  // namespace emulator
