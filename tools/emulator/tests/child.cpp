// Starts this same program again, on one test case.
#include "child.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

child_result run_child(const std::string& scenario, const std::string& settings) {
  const std::string command = "TEST_IS_CHILD=1 CUDA_EMULATOR_VERBOSE=0 " + settings + " /proc/" +
                              std::to_string(getpid()) + "/exe --no-skip --no-intro --test-case='" +
                              scenario + "' 2>&1";
  // NOLINTNEXTLINE(bugprone-command-processor): the command is made of the tests' own literals.
  std::FILE* pipe = popen(command.c_str(), "r");
  if (!pipe) return {-1, "popen failed"};
  std::string output;
  for (int c = 0; (c = std::fgetc(pipe)) != EOF;) output += static_cast<char>(c);
  const int status = pclose(pipe);
  const bool none_ran = output.find("test cases: 0 ") != std::string::npos;
  return {WIFEXITED(status) && !none_ran ? WEXITSTATUS(status) : -1, output.c_str()};
}

bool ran_in_child() {
  if (std::getenv("TEST_IS_CHILD")) return false;
  std::string pattern = doctest::getContextOptions()->currentTest->m_name;
  for (char& c : pattern) c = c == ',' || c == '\'' ? '?' : c;
  check_passes(pattern, "");
  return true;
}
