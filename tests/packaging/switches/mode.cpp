#include <cstdio>

#include <faultline/pointer.hpp>

void print_mode() {
  std::printf("%d%d%d%d ", FAULTLINE_CHECK_BOUNDS, FAULTLINE_CHECK_ALIGNMENT,
              FAULTLINE_CHECK_OFFSETS, FAULTLINE_CHECK_VALUES);
}
