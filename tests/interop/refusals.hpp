// Checks the record of a tensor that an adapter turns down.
#pragma once

#include "support/faults.hpp"

template <class Bind>
fl::fault refused(Bind bind, const std::string& name, const numbers& extents,
                  const std::string& reason) {
  fl::fault f = expect(thrown_by(bind), kind::bad_binding, name, {}, extents);
  CHECK_MESSAGE(contains(f.message, reason), f.message);
  CHECK(f.bound_at == f.file + ':' + std::to_string(f.line));
  CHECK((f.pid != 0) == checked);
  return f;
}
