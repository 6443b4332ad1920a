// Runs the loss and its gradient on random data, and compares both with the reference.
#include "bce/problem.hpp"
#include "common/program.hpp"

int main(int argc, char** argv) {
  return example::run_program(argc, argv, [](example::command_line& options) {
    const bce::shape size{options.count("--batch", 8), options.count("--channels", 1),
                          options.count("--height", 256), options.count("--width", 256)};
    options.finish();

    const bce::problem p(size);
    p.run();
    if (p.n == 0) {
      std::puts("There are no elements, and so no loss.");
      return true;
    }
    const bce::summary actual = p.result.to_host().front();
    const auto expected = p.expected();

    std::printf("loss = %g\n", actual.loss);
    const bool right =
        example::compare("loss", std::vector{actual.loss}, {expected.loss}, p.tolerance());
    return example::compare("dp", p.dp.to_host(), expected.dp, p.tolerance()) && right;
  });
}
