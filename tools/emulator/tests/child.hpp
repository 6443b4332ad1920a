// Runs a scenario in a fresh process, for tests of output, of settings, and of runs that stop.
#pragma once

#include <doctest/doctest.h>

#include <string>

// A test case that only run_child() runs.
#define SCENARIO_CASE(name) TEST_CASE((name) * doctest::skip())

struct child_result {
  int status;
  doctest::String output;  // Both streams.
};

// `settings` is as on a shell's command line: "CUDA_EMULATOR_SEED=3".
child_result run_child(const std::string& scenario, const std::string& settings = "");

// For a test whose kernels die. Unless this process was started for the present case alone, it
// starts one that is, checks that it passes, and returns true. A case begins with
//
//   if (ran_in_child()) return;
bool ran_in_child();

inline void check_passes(const std::string& scenario, const std::string& settings) {
  const child_result child = run_child(scenario, settings);
  INFO(child.output);
  CHECK(child.status == 0);
}

inline void check_stops(const std::string& scenario, const char* message,
                        const std::string& settings = "") {
  const child_result child = run_child(scenario, settings);
  CHECK(child.status == 70);
  CHECK(child.output == doctest::Contains(message));
}
