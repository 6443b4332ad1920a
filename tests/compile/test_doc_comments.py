"""Each name that a user can write has a doc comment."""

import re
from pathlib import Path

import pytest
from declarations import Declaration, Header

LIBRARY = Path(__file__).resolve().parents[2] / "include/faultline"
PUBLIC_HEADERS = sorted(
    str(file.relative_to(LIBRARY))
    for file in LIBRARY.rglob("*")
    if file.suffix in (".hpp", ".cuh") and "detail" not in file.relative_to(LIBRARY).parts
)
# What users can name in detail/, as a pattern for the qualified name.
PUBLIC_IN_DETAIL = {
    "detail/core/switches.hpp": r"FAULTLINE_(CHECK\w+|ANY_CHECK)",
    "detail/integer/checked_integer.hpp": r".*::integer::.*",
    "detail/pointer/checked_ptr.hpp": r".*::ptr::.*",
    "detail/view/row.hpp": r".*::row::.*",
    "detail/view/view_base.hpp": r".*::view_base::.*",
}


def public_declarations(source: str) -> list[Declaration]:
    """A public header may export a namespace in `detail`, with a using-directive."""
    exported = re.findall(r"^using namespace (?:faultline::)?detail::(\w+);", source, re.MULTILINE)
    return [
        each
        for each in Header(source).declarations()
        if not each.name.startswith("FAULTLINE_DETAIL_")
        and ("detail" not in each.name.split("::") or set(exported) & set(each.name.split("::")))
    ]


def undocumented(header: str, declarations: list[Declaration]) -> list[str]:
    return [f"{header}:{d.line}: {d.name}" for d in declarations if not d.is_documented]


@pytest.mark.parametrize("header", PUBLIC_HEADERS)
def test_a_public_header(header: str) -> None:
    declarations = public_declarations((LIBRARY / header).read_text())
    # These declare nothing by name: one only includes, and the other declares through macros.
    assert declarations or header in ("faultline.hpp", "intrinsics.cuh")
    assert undocumented(header, declarations) == []


@pytest.mark.parametrize(("header", "pattern"), PUBLIC_IN_DETAIL.items())
def test_the_public_names_in_detail(header: str, pattern: str) -> None:
    everything = Header((LIBRARY / header).read_text()).declarations()
    declarations = [each for each in everything if re.fullmatch(pattern, each.name)]
    assert declarations
    assert undocumented(header, declarations) == []


def test_the_public_headers_are_found() -> None:
    assert {"fault.hpp", "launch.cuh", "interop/torch.hpp"} <= set(PUBLIC_HEADERS)


SAMPLE = """\
// The comment of the file is not that of its first name.
#pragma once
#define FAULTLINE_BARE 1
#define FAULTLINE_DETAIL_PRIVATE 1

namespace faultline {
namespace detail {
int hidden();
namespace exported {
int bare_export();
}
}
using namespace detail::exported;

// Documented.
template <class T>
FAULTLINE_INLINE T* overloaded(T* p) { return p; }
int overloaded(int n);
int bare_neighbour();
int overloaded(float apart);

// A blank line detaches a comment.

inline constexpr int bare_constant = 1;
// NOLINTNEXTLINE(a-check)
using bare_alias = int;

// Documented.
#if CHECKED
using either = int;
#else
using either = long;
using bare_alternative = long;
#endif

// Documented.
enum class colour { bare_inline };
enum bare_enum {
  red,  // Documented.
  bare_enumerator,
};

// Documented.
class box {
  int hidden_;

 public:
  box() = default;
  int size;  // Documented.
  int bare_field;
  // Documented.
  box& operator++();
  box& operator--();

  explicit operator bool() const;
  struct bare_nested {
    int bare_inner;
  };

 protected:
  int also_hidden();
};
}
"""


def test_a_sample_with_comments_missing() -> None:
    missing = [each.name for each in public_declarations(SAMPLE) if not each.is_documented]
    assert [name.removeprefix("faultline::") for name in missing] == [
        "FAULTLINE_BARE",
        "detail::exported::bare_export",
        "bare_neighbour",
        "overloaded",
        "bare_constant",
        "bare_alias",
        "bare_alternative",
        "colour::bare_inline",
        "bare_enum",
        "bare_enum::bare_enumerator",
        "box::box",
        "box::bare_field",
        "box::operator bool",
        "box::bare_nested",
        "box::bare_nested::bare_inner",
    ]


def test_a_declaration_that_does_not_parse_is_not_passed_over() -> None:
    with pytest.raises(AssertionError, match="line 2 does not parse"):
        public_declarations("namespace faultline {\n) ] (\n}")
