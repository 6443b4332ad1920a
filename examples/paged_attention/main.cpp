// Decodes one token for each sequence of a ragged batch, and compares with the reference.
#include "common/program.hpp"
#include "paged_attention/problem.hpp"

int main(int argc, char** argv) {
  return example::run_program(argc, argv, [](example::command_line& options) {
    const int sequences = options.count("--sequences", 4);
    const int longest = options.count("--tokens", 100);
    const paged_attention::batch size{paged_attention::ragged_lengths(sequences, longest),
                                      options.count("--cache-heads", 2),
                                      options.count("--heads-per-cache-head", 2)};
    options.finish();

    const paged_attention::problem p(size);
    p.run();
    return example::compare_all({p.result()});
  });
}
