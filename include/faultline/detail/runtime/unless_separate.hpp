// Each public header includes this last. It defines as much of the runtime as this build can call,
// unless faultline/runtime.cpp does that once for the whole program.
#pragma once

#ifndef __CUDACC_RTC__
#include <faultline/detail/fault/runtime_api.hpp>

#if FAULTLINE_DETAIL_INLINE_RUNTIME && FAULTLINE_ANY_CHECK
#include <faultline/detail/runtime/process_api.hpp>
#elif FAULTLINE_DETAIL_INLINE_RUNTIME
#include <faultline/detail/runtime/stateless_api.hpp>
#endif
#endif
