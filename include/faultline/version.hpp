// Faultline's version. CMake reads it from here.
#pragma once

// NOLINTBEGIN(modernize-macro-to-enum): they are for #if.
#define FAULTLINE_VERSION_MAJOR 0
#define FAULTLINE_VERSION_MINOR 1
#define FAULTLINE_VERSION_PATCH 0
// NOLINTEND(modernize-macro-to-enum)

// 1.2.3 is 10203.
#define FAULTLINE_VERSION \
  (FAULTLINE_VERSION_MAJOR * 10000 + FAULTLINE_VERSION_MINOR * 100 + FAULTLINE_VERSION_PATCH)
