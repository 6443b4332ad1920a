"""Adds a module's description to the stub with which nvcc registers a file's kernels."""

from __future__ import annotations

import re

from faultline_cuda.frontend.source import literal
from faultline_cuda.run.ptx_pass import CheckedModule
from faultline_cuda.run.rules.notes import Notes

FIRST_CALL = re.compile(r"__nv_save_fatbinhandle_for_managed_rt\((\w+)\);")
REGISTRATION = """\
namespace faultline_run {{
namespace {{
const subscript_note subscripts[] = {notes.subscripts};
const array_declaration arrays[] = {notes.arrays};
const parameter_note parameters[] = {notes.parameters};
checked_module* this_module;

const char* connect_this_module(void* channel) {{
  return runtime::set_channel(this_module, channel);
}}

void register_this_module(void** fatbin) {{
  const module_notes notes{{{kernels}, {sites}, subscripts, arrays, parameters, {uses_types}}};
  this_module = runtime::register_module(fatbin, notes, runtime::cuda_calls_of_this_library(),
                                         connect_this_module);
}}
}}
}}
"""
# nvlink drops each kernel and variable whose name matches no pattern in these sections.
KEPT_BY_NVLINK = """\
__attribute__((used, section(".nvHRKE"))) static const char faultline_kernels[] = "*_{id}";
__attribute__((used, section(".nvHRDE"))) static const char faultline_variables[] = "*_{id}";
"""


def with_registration(stub: str, module: CheckedModule, notes: Notes, *, uses_types: bool) -> str:
    edited, count = FIRST_CALL.subn(r"\g<0> ::faultline_run::register_this_module(\1);", stub)
    if count != 1:
        raise ValueError("this nvcc registers its kernels in a way that Faultline does not know")
    added = REGISTRATION.format(
        notes=notes,
        kernels=literal(module.kernels),
        sites=literal(module.sites),
        uses_types=str(uses_types).lower(),
    )
    if module.is_relocatable:
        added += KEPT_BY_NVLINK.format(id=module.id)
    return '# 1 "<faultline>" 3\n' + added + edited
