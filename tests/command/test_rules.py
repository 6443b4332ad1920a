"""Each rewrite rule, before and after, with no compiler. Sites and our namespace are left out."""

import random
import re
from collections import Counter

import pytest

from faultline_cuda.frontend.source import Source
from faultline_cuda.run.pointer_tracking.instrument import (
    Options,
    instrument_for_device,
    instrument_for_host,
)
from faultline_cuda.toolchain.diagnostics import Place

KEYWORD = re.compile(r"__(global|device|shared)__")
NOISE = r"::faultline_run::|faultline_|, (void|::faultline_run::then_subscript)(?=>)|# \d+ .*"
SITE = r', \{\{"/a.cu"[^{}]*\}[^{}]*\}|, \{"/a.cu"[^{}]*\}|, "/a.cu", \d+'


def source(code):
    return Source(('# 1 "/a.cu"\n' + KEYWORD.sub(r"__attribute__((\1))", code) + "\n").encode())


def plain(text):
    text = re.sub(r"__attribute__\(\((global|device|shared)\)\)", r"__\1__", text.decode())
    return re.sub(r"\s", "", re.sub(NOISE, "", re.sub(SITE, "", text)))


def device(code, **options):
    given = Options(**options)
    return instrument_for_device(
        source(code), given, instrument_for_host(source(code), given).checked_copies
    ).text


def assert_has(text, expected):
    assert re.sub(r"\s", "", expected) in plain(text)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("f(x.data_ptr<T>());", 'f(noted(x, {"x"}).data_ptr<T>());'),
        ("return a.b[0]->data_ptr();", 'return noted_pointee(a.b[0], {"a.b[0]"})->data_ptr();'),
        ("p = (T*)(x).data_ptr();", 'p = (T*)noted((x), {"x"}).data_ptr();'),
        ("if (c) (x).data_ptr();", 'if (c) noted((x), {"x"}).data_ptr();'),
        ("n::get<0>(t).data<T>();", 'noted(n::get<0>(t), {"n::get<0>(t)"}).data<T>();'),
        ("v.data(); cudaError_t cudaFree(void* p);", "v.data(); cudaError_t cudaFree(void* p);"),
        (
            "cudaMalloc((void**)&x, n);",
            'allocated(cudaMalloc((void**)destination(&x), allocation_size(n)), {"x"});',
        ),
        ("::cudaFree(x); mine::cudaFree(x);", "::cudaFree(freed(x)); mine::cudaFree(x);"),
        (
            "kernel<<<1, 2>>>(x);",
            '((void)launch_line({""}), through(kernel, {"kernel"})<<<1, 2>>>(x));',
        ),
        ("cudaLaunchKernel(f, g, b, a);", 'ported_cudaLaunchKernel({"f"}, f, g, b, a);'),
        ("cudaGraphGetNodes(g);", "((void)&is_graph_reader<>, cudaGraphGetNodes(g));"),
        ("using namespace fl; launch(f, g, b)(x);", 'ported_launch({"f"}, f, g, b)(x);'),
        ("using fl::launch; launch(f, x);", "using fl::launch; launch(f, x);"),
        ("::fl::launch(f, g, b)(x);", 'ported_launch({"f"}, f, g, b)(x);'),
        ("my::fl::launch(f); launch(f)(x);", "my::fl::launch(f); launch(f)(x);"),
    ],
)
def test_a_rule_for_the_host(before, after):
    assert_has(instrument_for_host(source(before), Options()).text, after)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            "k<<<1, 2>>>(x + 1, 3);",
            '[&](auto&& argument_0, auto argument_1) { auto line = launch_line({""}); '
            'k_faultline<<<1, 2>>>(bounds_for({"k"}, '
            '{passed(argument_0, {0, "p", "x", 0, as_data_pointer(x)})}), ',
        ),
        ("auto f = &k; f<<<1, 2>>>(x, 3);", "auto f = paired<(&k), (&k_faultline)>();"),
        (
            "cudaFuncSetAttribute(k, a, 1);",
            "((void)cudaFuncSetAttribute(k, a, 1), cudaFuncSetAttribute(k_faultline, a, 1));",
        ),
        (
            "cudaLaunchCooperativeKernel((void*)k, g, b, a);",
            "__global__ void k(float* p, int n) {} void",
        ),
        ("int k = 1; use(k);", "int k = 1; use(k);"),
    ],
)
def test_a_rule_for_a_kernel(before, after):
    code = f"__global__ void k(float* p, int n) {{}} void host() {{ {before} }}"
    assert_has(instrument_for_host(source(code), Options()).text, after)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("p[i] = 0;", 'at<0>(p, bounds_0, "p")[i] = 0;'),
        ("use(*(p + i));", 'use(*at<0>((p + i), bounds_0, "p + i"));'),
        ("use(&p[i] == p, sizeof p[i]);", "use(&p[i] == p, sizeof p[i]);"),
        ("float a[2]; a[i] = 0;", 'at<0>(a, whole(a, "a", true), "a")[i] = 0;'),
        ("float* q = p; *q = 0;", "float* q = ((void)(bounds_0 = bounds_1), p);"),
        ("float* q; q = p + 1; *q = 0;", "q = track(bounds_0, bounds_1, p + 1);"),
        ("(V&)p[i] = v;", "(V&)seen_as<0, V&>(p[i], bounds_0) = v;"),
        ("atomicAdd(p, 1);", "atomicAdd(pointee<0>(p, bounds_0, 0), 1);"),
        ("fastAtomicAdd(p, i, 9, v, true);", "fastAtomicAdd(pointee<0>(p, bounds_0, i), i, 9,"),
        ("p->m = 0;", 'at<0, member_m>(p, bounds_0, "p")->m = 0;'),
        ("use(min<int>(i, 2), i < 3 || p[i] > (0));", 'i < 3 || at<0>(p, bounds_0, "p")[i] > (0)'),
        ("memset(p, 0, i);", "memset(range<0, false>(p, bounds_0, i), 0, i);"),
    ],
)
def test_a_rule_for_the_device(before, after):
    assert_has(device(f"struct s {{ __device__ s(float* p, int i) {{ {before} }} }};"), after)


@pytest.mark.parametrize(
    ("rest", "reason"),
    [
        (": first(p[i]) {}", "it is in a constructor's list of initialisers"),
        ("{ i[p] = 0; }", "it is written as index[pointer]"),
        ("{ new (p + i) float; }", "it is a placement new"),
        ("{ use(library::limit < i && p[i] > (0)); }", "the statement could not be parsed"),
        ("{ use(packed.values[i]); }", "it uses a member of a packed struct"),
    ],
)
def test_an_access_that_no_rule_checks_is_listed(rest, reason):
    code = f"""struct {{ char tag; int values[2]; }} __attribute__((packed)) packed;
    struct s {{ __device__ s(float* p, int i) {rest} }};
    __global__ void k() {{ s(0, 0); }}"""
    sites = instrument_for_device(source(code), Options(), frozenset()).coverage.sites
    assert [site.origins for site in sites if not site.is_ported] == [(reason,)]


def test_a_helper_takes_the_bounds_of_its_arguments():
    text = device(
        "__device__ float f(float* p) { return *p; } __device__ void g() { float a[2]; f(a); }"
    )
    assert_has(
        text, "float f(float* p, call_bounds<1> call_0 = {}) { bounds bounds_1 = call_0.of[0];"
    )
    assert_has(
        text, 'f(a, call_bounds<1>{(const launch_table*)nullptr, nullptr, {whole(a, "a", true)}});'
    )


def test_offsets_are_followed_through_locals_and_not_through_a_hash():
    code = (
        "__device__ void f(int a) { float t[2]; int b = a * 3, c = a * 5; t[b + c % 2] = a * 7; }"
    )
    text = device(code, offsets=True)
    assert_has(text, "int b = left<false>(a) * 3, c = a * 5;")
    assert_has(text, "[left<false>(b) + c % 2] = a * 7;")


@pytest.mark.parametrize(("failures", "checks"), [(0, 2), (1, 1), (2, 0)])
def test_a_failure_skips_its_statement_and_then_its_function(failures, checks):
    code = "__device__ void f() { float t[2];\n t[0] = 0;\n t[1] = 1; }"
    text = device(code, failures=Counter([Place("/a.cu", 2)] * failures))
    assert plain(text).count("at<") == checks


def test_a_librarys_code_is_unchanged_and_every_line_stays_where_it_was():
    rng = random.Random(0)
    words = "__device__ void f ( float * p ) { p [ 0 ] = * ( p + 1 ) ; x . data_ptr ( ) ; }"
    for _ in range(20):
        mine = KEYWORD.sub(
            r"__attribute__((\1))", "".join(w + rng.choice(" \n") for w in words.split())
        )
        library = f'# 1 "/usr/include/b.h" 1 3\n{mine}\n'
        whole = f'# 1 "/a.cu"\n{library}# 2 "/a.cu" 2\n{mine}\n'
        text = instrument_for_device(Source(whole.encode()), Options(), frozenset()).text.decode()
        assert library in text
        assert text.count("::at<") == 2
        for before, after in zip(whole.splitlines(), text.splitlines(), strict=True):
            assert re.search(".*".join(map(re.escape, before.split())), after)
