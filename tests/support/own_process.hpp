// Runs part of a doctest case in a process of its own. A kernel's error ends a process's use of
// CUDA, and cudaDeviceReset cannot be counted on to undo that.
#pragma once

#include <doctest/doctest.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <type_traits>

// Counts the assertions that have failed in this process.
struct failure_counter : doctest::IReporter {
  static inline int failures = 0;

  explicit failure_counter(const doctest::ContextOptions&) {}
  void log_assert(const doctest::AssertData& result) override { failures += result.m_failed; }
  void log_message(const doctest::MessageData& message) override {
    failures += (message.m_severity & doctest::assertType::is_warn) == 0;
  }

  void report_query(const doctest::QueryData&) override {}
  void test_run_start() override {}
  void test_run_end(const doctest::TestRunStats&) override {}
  void test_case_start(const doctest::TestCaseData&) override {}
  void test_case_reenter(const doctest::TestCaseData&) override {}
  void test_case_end(const doctest::CurrentTestCaseStats&) override {}
  void test_case_exception(const doctest::TestCaseException&) override {}
  void subcase_start(const doctest::SubcaseSignature&) override {}
  void subcase_end() override {}
  void test_case_skipped(const doctest::TestCaseData&) override {}
};

inline const int failure_counter_registered =
    doctest::registerReporter<failure_counter>("failures", 0, /*isReporter=*/false);

// Returns what `body` does, and fails if it fails or throws. The child is forked, so this process
// must not have used CUDA yet.
template <class Body>
auto in_own_process(Body body) {
  using Result = decltype(body());
  if constexpr (std::is_void_v<Result>) {
    in_own_process([&] { return body(), true; });
  } else {
    static_assert(std::is_trivially_copyable_v<Result>);
    auto* const shared = static_cast<Result*>(
        mmap(nullptr, sizeof(Result), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
    REQUIRE(static_cast<void*>(shared) != MAP_FAILED);
    std::fflush(nullptr);
    const pid_t child = fork();
    if (child == 0) {
      failure_counter::failures = 0;
      [&]() noexcept { *shared = body(); }();  // An exception must not go on to the next case.
      std::fflush(nullptr);
      _exit(failure_counter::failures != 0 ? 1 : 0);
    }
    int status = -1;
    waitpid(child, &status, 0);
    const Result result = *shared;
    munmap(shared, sizeof(Result));
    REQUIRE_MESSAGE(status == 0, "the part that ran in its own process failed");
    return result;
  }
}
