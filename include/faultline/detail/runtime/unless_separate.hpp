// Each public header includes this last. It defines as much of the runtime as this build can call,
// unless faultline/runtime.cpp does that once for the whole program.
//
// The runtime is the host's side of Faultline, declared in fault/runtime_api.hpp. It includes no
// CUDA header and does not depend on the switches. Each of its folders may include only those above
// it in this list, and the file named there opens with the folder's design.
//
//   output/     reports, JSON, stderr and the report folder      publisher.hpp
//   diagnosis/  from a check's raw facts to an fl::fault         record.hpp
//   channel/    connecting to a context, and reading its faults  fault_log.hpp
//   process/    the one shared state, the watcher and the hooks  state.hpp
#pragma once

#ifndef __CUDACC_RTC__
#include <faultline/detail/fault/runtime_api.hpp>

#if FAULTLINE_DETAIL_INLINE_RUNTIME && FAULTLINE_ANY_CHECK
#include <faultline/detail/runtime/process_api.hpp>
#elif FAULTLINE_DETAIL_INLINE_RUNTIME
#include <faultline/detail/runtime/stateless_api.hpp>
#endif
#endif
