// A kernel that dies at once.
#pragma once

static __global__ void trap() { __trap(); }
