#include "process/scenario.hpp"

int main(int argc, char** argv) { scenarios().at(argv[1])(arguments(argv + 2, argv + argc)); }
