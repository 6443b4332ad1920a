#include "process/scenario.hpp"

// NOLINTNEXTLINE(bugprone-exception-escape): an uncaught exception is one of the scenarios.
int main(int argc, char** argv) { scenarios().at(argv[1])(arguments(argv + 2, argv + argc)); }
