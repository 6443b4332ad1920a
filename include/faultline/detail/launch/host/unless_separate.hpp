// Defines a checked launch's host side, unless faultline/runtime.cpp does that for the program.
#pragma once

#include <faultline/detail/launch/host/api.hpp>

#if FAULTLINE_DETAIL_INLINE_RUNTIME
#include <faultline/detail/launch/host/definitions.hpp>
#endif
