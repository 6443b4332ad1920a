// Makes it a link error to mix objects that were built with different FAULTLINE_CHECK_* switches.
// Inline namespaces are not enough: a user's struct that holds a view has the same name in both
// modes, but two layouts.
//
// Each object defines one hidden symbol, in a COMDAT group named after its mode. The linker keeps
// one copy of each group, so with two modes the symbol is defined twice. The symbol's name, which
// the linker prints, is the error message.
#pragma once

#include <faultline/detail/core/switches.hpp>

#if defined(__ELF__) && !defined(__CUDA_ARCH__) && !defined(FAULTLINE_ALLOW_MIXED_MODES)

#define FAULTLINE_DETAIL_GROUP "faultline_" FAULTLINE_DETAIL_QUOTE(FAULTLINE_MODE)
#define FAULTLINE_DETAIL_GUARD                                                        \
  "faultline__these_objects_were_built_with_different_FAULTLINE_CHECK_settings__use_" \
  "one_setting_for_all_or_define_FAULTLINE_ALLOW_MIXED_MODES"

// The .ifndef is for link-time optimisation, which assembles many files as one.
// clang-format off
asm(".ifndef " FAULTLINE_DETAIL_GROUP "\n"
    ".pushsection .rodata." FAULTLINE_DETAIL_GROUP ",\"aG\",%progbits," FAULTLINE_DETAIL_GROUP ",comdat\n"
    ".globl " FAULTLINE_DETAIL_GUARD "\n"
    ".hidden " FAULTLINE_DETAIL_GUARD "\n"
    FAULTLINE_DETAIL_GROUP ":\n"
    FAULTLINE_DETAIL_GUARD ": .byte 0\n"
    ".popsection\n"
    ".endif\n");
// clang-format on

#endif
