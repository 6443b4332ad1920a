// Prints the switches of this file, those of mode.cpp, and the version.
#include <cstdio>

#include <faultline/pointer.hpp>
#include <faultline/version.hpp>

void print_mode();

int main() {
  std::printf("%d%d%d%d ", FAULTLINE_CHECK_BOUNDS, FAULTLINE_CHECK_ALIGNMENT,
              FAULTLINE_CHECK_OFFSETS, FAULTLINE_CHECK_VALUES);
  print_mode();
  std::printf("%d\n", FAULTLINE_VERSION);
}
