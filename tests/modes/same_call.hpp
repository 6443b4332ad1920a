// Compares a call on a checked integer with the same call on an int.
#pragma once

#include <type_traits>

// `call` has the same type and value whether `n` is checked or not. `check` asserts the value.
#define CHECK_SAME_WITH(check, value, call)                                      \
  {                                                                              \
    const auto with = [](auto n) { return call; };                               \
    static_assert(std::is_same_v<decltype(with(fl::i32{})), decltype(with(0))>); \
    check(with(fl::i32{value}) == with(value));                                  \
  }
