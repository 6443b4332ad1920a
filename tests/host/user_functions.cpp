// The library never calls a user's function that shares a name with one of its own. Each of these
// would win argument-dependent lookup or tie, so this file compiles only if none is found.
#include "support/faults.hpp"

namespace user {

enum index : unsigned char { zero, one };
enum level : unsigned char { low, high };

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name.
#define USERS_OWN(name)              \
  template <class... Argument>       \
  void name(Argument&&...) = delete; \
  template <class Argument>          \
  void name(Argument) = delete;      \
  template <int, class... Argument>  \
  void name(Argument...) = delete
// NOLINTEND(bugprone-macro-parentheses)

USERS_OWN(address_of);
USERS_OWN(as_builtin);
USERS_OWN(as_bytes);
USERS_OWN(assertion_failed);
USERS_OWN(at_most);
USERS_OWN(first_element);
USERS_OWN(indices);
USERS_OWN(is_finite);
USERS_OWN(locate);
USERS_OWN(make_pointer);
USERS_OWN(state_of);
USERS_OWN(validate_binding);

}  // namespace user

TEST_CASE("elements and indices may be of types whose namespace has the library's names") {
  fl::array<user::level, 2, 2> a{user::low, user::low, user::low, user::high};
  const fl::ptr<user::level> p = fl::bind(a.data(), 4, "p");
  const fl::tensor<user::level, 2> x(p, {2, 2});
  const fl::strided<const user::level, 2, fl::offset32> y = x;
  CHECK(a(1, user::one) == user::high);
  CHECK(y[user::one][user::one] == user::high);
  CHECK(fl::load<char>(p, 3) == 1);
  fl::store('\1', x, 0, user::one);
  CHECK(fl::expect_range(x, user::high, user::high, 0, user::one) == user::high);
  CHECK(fl::expect_finite(p, user::zero) == user::low);
  CHECK(fl::expect_finite(p[0], p, 0, {2, 2}) == user::low);
  FAULTLINE_ASSERT(x.data()[3] == user::high, p[3], p, fl::unchecked(p));
  memset(x, 0, 4);
  CHECK(*fl::checked_raw(x, {1, 1}, {1, 1}) == user::low);
}
