// Runs WKV6 forward and backward on random data, and compares every result with the reference.
#include "common/program.hpp"
#include "wkv/problem.hpp"

int main(int argc, char** argv) {
  return example::run_program(argc, argv, [](example::command_line& options) {
    const int batch = options.count("--batch", 1);
    const int tokens = options.count("--tokens", 257);
    const int heads = options.count("--heads", 1);
    options.finish();

    const wkv::problem p(batch, tokens, heads);
    p.run();
    const auto actual = p.results();
    const auto expected = p.expected();

    bool right = example::compare("y", actual.y, expected.y, p.tolerance());
    right &= example::compare("gr", actual.gr, expected.gr, p.tolerance());
    right &= example::compare("gk", actual.gk, expected.gk, p.tolerance());
    right &= example::compare("gv", actual.gv, expected.gv, p.tolerance());
    right &= example::compare("gw", actual.gw, expected.gw, p.tolerance());
    right &= example::compare("gu", actual.gu, expected.gu, p.tolerance());
    return right;
  });
}
