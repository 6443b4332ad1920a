// The options of a view. They follow its rank, in any order:
//
//   fl::tensor<const float, 2, fl::read_only, fl::offset32>
#pragma once

namespace faultline {

// Offsets are computed in 32 bits. The furthest must fit, which the host checks in every build.
struct offset32 {};

// Promises that nothing writes the data during the kernel, as __restrict__ on const data does.
struct read_only {};

// Lets a writable view have stride 0 on a dimension longer than 1.
struct overlapping {};

}  // namespace faultline
