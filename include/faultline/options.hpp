// The options of a view, and of an adapter. Those of a view follow its rank, in any order:
//
//   fl::tensor<const float, 2, fl::read_only, fl::offset32>
#pragma once

namespace faultline {

// Offsets are computed in 32 bits. The furthest must fit, which the host checks in every build.
struct offset32 {};

// Promises that nothing writes the data during the kernel, as __restrict__ on const data does.
// A view that is a kernel's argument then gets read-only loads, and so do its parts.
struct read_only {};

// Null data is refused when the view is bound, unless it is empty. So no access tests for it.
struct required {};

// Lets a writable view have stride 0 on a dimension longer than 1.
struct overlapping {};

// An argument of fl::from_torch and fl::from_dlpack, for a kernel that takes a pointer and its
// strides. The tensor need not be contiguous, and the bounds are its lowest and highest elements.
struct allow_strides_t {};
inline constexpr allow_strides_t allow_strides{};

}  // namespace faultline
