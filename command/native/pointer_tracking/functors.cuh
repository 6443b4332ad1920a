// A call through a variable, as in `f(i)`, gives the launch's table to a functor that can take it.
#pragma once

#include "bounds.cuh"

namespace faultline_run {

template <class Functor>
struct functor_with_table {
  Functor&& functor;
  const launch_table* table;

  // Nothing is deduced from braces, so a functor that takes any arguments does not get one more.
  template <class F, class... Argument>
  FAULTLINE_RUN_INLINE auto call(preferred, F&& f, Argument&&... given) const
      -> decltype(f(static_cast<Argument&&>(given)..., {otherwise{}, table})) {
    return f(static_cast<Argument&&>(given)..., {otherwise{}, table});
  }

  template <class F, class... Argument>
  FAULTLINE_RUN_INLINE decltype(auto) call(otherwise, F&& f, Argument&&... given) const {
    return f(static_cast<Argument&&>(given)...);
  }

  template <class... Argument>
  FAULTLINE_RUN_INLINE decltype(auto) operator()(Argument&&... given) const {
    return call(preferred{}, functor, static_cast<Argument&&>(given)...);
  }
};

// `f(i)` becomes `with_table(f, table)(i)`.
template <class Functor>
FAULTLINE_RUN_INLINE functor_with_table<Functor> with_table(Functor&& f,
                                                            const launch_table* table) {
  return {static_cast<Functor&&>(f), table};
}

}  // namespace faultline_run
