// Runs one case of a program that knows nothing of Faultline: `program NAME STEP`.
//
// With a step of 0 each case is correct, and prints a sum of all its buffers. With 1 it faults, at
// the line whose comment says how: "faults in CASE: HOW NAME[INDEX] of [EXTENT]". Every case needs
// such a marker, unless markers.py lists it as correct.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <initializer_list>

constexpr int n = 64;  // The elements of each buffer, and the threads of each launch.

struct buffers {
  float* in;
  float* out;
  int* counts;
};

struct test_case {
  const char* name;
  void (*run)(buffers, int step);
};

#define CASE_OF(kernel) \
  {#kernel, [](buffers b, int step) { kernel<<<1, n, n * sizeof(float)>>>(b.in, b.out, step); }}

inline int run_case(char** arguments, std::initializer_list<test_case> cases) {
  float* x = nullptr;
  float* y = nullptr;
  int* counts = nullptr;
  cudaMallocManaged(&x, n * sizeof(float));
  cudaMallocManaged(reinterpret_cast<void**>(&y), n * sizeof(float));
  cudaMallocManaged(&counts, n * sizeof(int));
  for (const test_case& each : cases) {
    if (std::strcmp(each.name, arguments[1]) != 0 && std::strcmp("all", arguments[1]) != 0) continue;
    for (int i = 0; i < n; ++i) x[i] = static_cast<float>(i), y[i] = 0, counts[i] = 0;
    each.run({x, y, counts}, static_cast<int>(std::strtol(arguments[2], nullptr, 10)));
    if (cudaGetLastError() != cudaSuccess || cudaDeviceSynchronize() != cudaSuccess) return 3;
    double sum = 0;
    for (int i = 0; i < n; ++i) sum += (i + 1.0) * (y[i] + static_cast<float>(counts[i]));
    std::printf("%s %g\n", each.name, sum);
  }
  return 0;
}
