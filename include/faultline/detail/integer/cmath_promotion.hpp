// <cmath> computes in double when an argument is an integer, as in std::pow(1.1F, 3). A class that
// only converts to int would get the overload for float, and so other digits.
//
// libstdc++ asks a trait outside namespace std. Other libraries have none: see docs/reference.md.
#pragma once

#include <faultline/detail/integer/checked_integer.hpp>

#if defined(__GLIBCXX__) && !defined(__CUDACC_RTC__)

#include <ext/type_traits.h>

// NOLINTBEGIN(bugprone-reserved-identifier): the names are libstdc++'s.
template <class T>
struct __gnu_cxx::__promote<faultline::detail::integer<T>, false> : __gnu_cxx::__promote<T> {};
// NOLINTEND(bugprone-reserved-identifier)

#endif
