// Preloaded, this makes each launch and each call that the log of operators makes of the driver
// return at once. What is left to time is the host's own work.

// NOLINTBEGIN(readability-identifier-naming)
int cudaLaunchKernel(void) { return 0; }
int cuLaunchKernelEx(void) { return 0; }
int cuStreamWriteValue32_v2(void) { return 0; }

int cuStreamIsCapturing(void* stream, int* status) {
  (void)stream;
  *status = 0;
  return 0;
}
// NOLINTEND(readability-identifier-naming)
