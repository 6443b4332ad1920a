// Macros that both CUDA files and host.cpp use.
#pragma once

#define ADDRESS(p, i) &p[i]
#define PAIR(value) (reinterpret_cast<const long long*>(&(value))[0])
