// Sends the calls that Triton's launchers make to their stand-ins, in memory and in no other
// library.
//
// A launcher is a small Python module in C. How it is given its arguments changes with each release
// of Triton, and how it passes them to the driver does not. Its file stays as it is in Triton's
// cache.
#pragma once

#include "../driver/imports.hpp"
#include "launches.hpp"

namespace faultline_run::triton {

// Up to Triton 3.6 each kernel has a launcher. Later they share one, in the module cuda_utils.
inline void redirect_new_launchers() {
  static auto* const libraries = new unseen_libraries;
  libraries->visit([](const loaded_library& library) {
    if (library.find("PyInit___triton_launcher") != nullptr ||
        library.find("PyInit_cuda_utils") != nullptr) {
      library.redirect_imports([](const char* name, void*) { return stand_in_for(name); });
    }
  });
}

}  // namespace faultline_run::triton
