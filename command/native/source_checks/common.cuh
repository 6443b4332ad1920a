// Names shared by all the checks that `faultline run` writes into device code.
#pragma once

#define FAULTLINE_RUN_INLINE __device__ __forceinline__

namespace faultline::detail {}

namespace faultline_run {

namespace fl = faultline::detail;

}  // namespace faultline_run
