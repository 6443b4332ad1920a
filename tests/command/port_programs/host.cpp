// A file that the port is not given, and that shares a header with one that it is.
#include "shared.h"

int from_the_host() {
  alignas(8) const int values[4] = {10, 20, 30, 40};
  return *ADDRESS(values, 2) + static_cast<int>(PAIR(values[2]) >> 32);
}
