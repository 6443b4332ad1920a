// Runs one quantised layer on random data, and compares every result with the reference.
#include "common/program.hpp"
#include "scale_cache/problem.hpp"

int main(int argc, char** argv) {
  return example::run_program(argc, argv, [](example::command_line& options) {
    const scale_cache::shape size{options.count("--rows", 13), options.count("--inputs", 4096),
                                  options.count("--outputs", 64), options.count("--outliers", 8)};
    options.finish();

    const scale_cache::problem p(size);
    scale_cache::quantise(size, p.in(), p.quantised());
    // MIXQ looks at the scales here, to find new outliers. That is the line its traceback blames.
    fl::check(cudaDeviceSynchronize());
    scale_cache::multiply(size, p.quantised(), p.layer(), p.out());
    return example::compare_all(p.comparisons());
  });
}
