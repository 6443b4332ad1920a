// Runs the chunk scan and its decay gradient on random data, and compares both with the reference.
#include "chunk_scan/problem.hpp"
#include "common/program.hpp"

int main(int argc, char** argv) {
  return example::run_program(argc, argv, [](example::command_line& options) {
    const auto tile = options.choice<chunk_scan::tiling>(
        "--tile", {"64x64", "64x32", "32x64", "32x128", "64x128"});
    const chunk_scan::shape size{options.count("--batch", 1),  options.count("--tokens", 200),
                                 options.count("--heads", 2),  options.count("--head-size", 32),
                                 options.count("--groups", 1), options.count("--state-size", 16),
                                 options.count("--chunk", 64)};
    chunk_scan::variant variant;
    variant.token_stride = options.count("--token-stride", 0);
    options.finish();

    const chunk_scan::problem p(size, variant);
    p.run(tile);
    const auto actual = p.results();
    const auto expected = p.expected();

    const bool right = example::compare("out", actual.out, expected.out, p.tolerance());
    return example::compare("ddA", actual.ddA, expected.ddA, p.tolerance()) && right;
  });
}
