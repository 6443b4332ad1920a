// CuTe tensors over an fl::ptr, whose every access is checked and reported at the user's line.
//
//   auto x = cute::make_tensor(cute::make_gmem_ptr(p), layout);
//
// In a release build an fl::ptr is a raw pointer, and this header adds nothing to CuTe.
#pragma once

#include <cute/tensor.hpp>

#include <faultline/faultline.hpp>

#if FAULTLINE_ANY_CHECK

#include <faultline/interop/detail/cute_iterator.hpp>

namespace cute {

// Tags an fl::ptr as global memory. A fault is reported here, unless the tensor is later sliced
// or indexed.
template <class T>
FAULTLINE_INLINE auto make_gmem_ptr(
    faultline::ptr<T> p, faultline::detail::site where = faultline::detail::site::here()) {
  return gmem_ptr<faultline::detail::for_cute::line_iterator<T>>{{p, where}};
}

// The same for memory of no type, as elements of U.
template <class U, class Void, class = typename faultline::detail::for_cute::if_void<Void>::type>
FAULTLINE_INLINE auto make_gmem_ptr(
    faultline::ptr<Void> p, faultline::detail::site where = faultline::detail::site::here()) {
  return cute::make_gmem_ptr(faultline::cast<U>(p), where);
}

// Tags an fl::ptr as shared memory.
template <class T>
FAULTLINE_INLINE auto make_smem_ptr(
    faultline::ptr<T> p, faultline::detail::site where = faultline::detail::site::here()) {
  return smem_ptr<faultline::detail::for_cute::line_iterator<T>>{{p, where}};
}

// The same for memory of no type, as elements of U.
template <class U, class Void, class = typename faultline::detail::for_cute::if_void<Void>::type>
FAULTLINE_INLINE auto make_smem_ptr(
    faultline::ptr<Void> p, faultline::detail::site where = faultline::detail::site::here()) {
  return cute::make_smem_ptr(faultline::cast<U>(p), where);
}

// A tensor over an fl::ptr that has no tag, with a layout or a shape.
template <class T, class LayoutOrShape>
FAULTLINE_INLINE auto make_tensor(const faultline::ptr<T>& p, const LayoutOrShape& layout,
                                  faultline::detail::site where = faultline::detail::site::here()) {
  return cute::make_tensor(faultline::detail::for_cute::line_iterator<T>{p, where}, layout);
}

// The same, with a shape and a stride.
template <class T, class Shape, class Stride>
FAULTLINE_INLINE auto make_tensor(const faultline::ptr<T>& p, const Shape& shape,
                                  const Stride& stride,
                                  faultline::detail::site where = faultline::detail::site::here()) {
  return cute::make_tensor(p, cute::make_layout(shape, stride), where);
}

// CuTe's cast of a pointer, which keeps the bounds.
template <class U, class T>
FAULTLINE_INLINE auto recast_ptr(const faultline::ptr<T>& p) {
  return faultline::cast<U>(p);
}

// A tensor over a tagged fl::ptr.
template <template <class> class Tag, class T, class Layout>
struct Tensor<ViewEngine<Tag<faultline::detail::for_cute::line_iterator<T>>>, Layout>
    : faultline::detail::for_cute::tensor_with_lines<
          Tag<faultline::detail::for_cute::line_iterator<T>>, Layout> {
  // CuTe's constructors.
  using Tensor::tensor_with_lines::tensor_with_lines;
};

// A tensor over an fl::ptr that has no tag.
template <class T, class Layout>
struct Tensor<ViewEngine<faultline::detail::for_cute::line_iterator<T>>, Layout>
    : faultline::detail::for_cute::tensor_with_lines<faultline::detail::for_cute::line_iterator<T>,
                                                     Layout> {
  // CuTe's constructors.
  using Tensor::tensor_with_lines::tensor_with_lines;
};

// A cp.async that fills with zeros checks its source only where it reads it. CuTe has an overload
// for each instruction, so these must name theirs too, or the call would be ambiguous.
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type.
#define FAULTLINE_DETAIL_DEFINE(Instruction)                                   \
  template <class T, class SourceLayout, class Engine, class Layout>           \
  FAULTLINE_INLINE void copy_unpack(                                           \
      const Copy_Traits<Instruction>& traits,                                  \
      const faultline::detail::for_cute::global_tensor<T, SourceLayout>& from, \
      Tensor<Engine, Layout>& to) {                                            \
    faultline::detail::for_cute::copy_or_fill_with_zeros(traits, from, to);    \
  }
FAULTLINE_DETAIL_DEFINE(SM80_CP_ASYNC_CACHEALWAYS_ZFILL<uint32_t>)
FAULTLINE_DETAIL_DEFINE(SM80_CP_ASYNC_CACHEALWAYS_ZFILL<uint64_t>)
FAULTLINE_DETAIL_DEFINE(SM80_CP_ASYNC_CACHEALWAYS_ZFILL<uint128_t>)
FAULTLINE_DETAIL_DEFINE(SM80_CP_ASYNC_CACHEGLOBAL_ZFILL<uint128_t>)
#undef FAULTLINE_DETAIL_DEFINE
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace cute

#endif
