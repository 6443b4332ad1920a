// Runs both block-sparse products on random data, and compares them with dense ones.
#include "block_sparse/problem.hpp"
#include "common/program.hpp"

int main(int argc, char** argv) {
  return example::run_program(argc, argv, [](example::command_line& options) {
    using namespace block_sparse;
    enum class attention : unsigned char { summary, regular };
    const auto of = options.choice<attention>("--attention", {"summary", "regular"});
    const int tokens = options.count("--tokens", 512);
    const shape size{options.count("--batch", 1), options.count("--block-size", 64),
                     options.count("--features", 64)};
    options.finish();
    require_block_size(size.block_size);

    // The summary tokens fill the first columns of the regular layout, and see every column.
    const layout regular = music_layout(tokens, size.block_size);
    const layout summary = full_layout(regular.columns - regular.rows, regular.columns);
    const problem p(of == attention::summary ? summary : regular, size);
    p.run();
    return example::compare_all(p.comparisons());
  });
}
