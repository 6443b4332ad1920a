// Preloaded, this makes the driver refuse every write to a stream after the first few.
#define _GNU_SOURCE  // NOLINT(bugprone-reserved-identifier)
#include <dlfcn.h>

// NOLINTNEXTLINE(readability-identifier-naming)
int cuStreamWriteValue32_v2(void* stream, unsigned long long address, unsigned value,
                            unsigned flags) {
  enum { allowed = 5, not_supported = 801 };
  static int count = 0;
  if (++count > allowed) return not_supported;
  int (*const real)(void*, unsigned long long, unsigned, unsigned) =
      dlsym(dlopen("libcuda.so.1", RTLD_LAZY), "cuStreamWriteValue32_v2");
  return real(stream, address, value, flags);
}
