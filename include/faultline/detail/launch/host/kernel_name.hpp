// Turns a kernel's symbol into the name that its author would write.
#pragma once

#include <faultline/detail/fault/raw_fault.hpp>
#include <faultline/detail/runtime/output/text.hpp>

namespace faultline::detail {

// Declared here because <cxxabi.h> would add the global name `abi` to the user's file.
FAULTLINE_VISIBLE char* demangle_symbol(const char* symbol, char* buffer, size_t* length,
                                        int* status) __asm__("__cxa_demangle");

// "void f<int>(int*)" becomes "f<int>". Template arguments may have parentheses of their own.
FAULTLINE_COLD std::string without_signature(std::string name) {
  if (name.empty() || name.back() != ')') return name;
  size_t opening = name.size() - 1;
  for (int depth = 1; depth > 0 && opening > 0;) {
    const char c = name[--opening];
    depth += (c == ')' ? 1 : 0) - (c == '(' ? 1 : 0);
  }
  const size_t first = name.rfind("void ", 0) == 0 ? 5 : 0;
  return name.substr(first, opening - first);
}

// Removes the namespaces that a user never writes: anonymous ones, and Faultline's internal ones.
FAULTLINE_COLD std::string without_unwritten_namespaces(std::string name) {
  const auto remove = [&](const std::string& part) {
    for (size_t at = name.find(part); at != std::string::npos; at = name.find(part, at)) {
      name.erase(at, part.size());
    }
  };
  remove("(anonymous namespace)::");
  const std::string release = FAULTLINE_DETAIL_QUOTE(FAULTLINE_DETAIL_ABI) "::";
  for (size_t at = name.find(release); at != std::string::npos; at = name.find(release, at)) {
    size_t end = at + release.size();
    for (const char* inner : {"detail::", "checks_", "checked_pointer::"}) {
      if (name.compare(end, std::strlen(inner), inner) == 0) end = name.find("::", end) + 2;
    }
    name.erase(at, end - at);
  }
  return name;
}

FAULTLINE_COLD std::string demangled(std::string_view symbol) {
  // Under -rdc, nvcc puts a prefix with the file's name before a static kernel's symbol.
  if (symbol.rfind("__nv_static_", 0) == 0 && symbol.find("__Z") != std::string_view::npos) {
    symbol.remove_prefix(symbol.find("__Z") + 1);
  }
  std::string name(symbol);
  // An extern "C" kernel is not mangled, though one named f would demangle to float.
  if (name.rfind("_Z", 0) == 0) {
    int status = 0;
    char* const readable = demangle_symbol(name.c_str(), nullptr, nullptr, &status);
    if (status == 0) name = readable;
    std::free(readable);
  }
  return name;
}

FAULTLINE_COLD std::string kernel_name(std::string_view symbol) {
  return keep_head(without_unwritten_namespaces(without_signature(demangled(symbol))), max_path);
}

}  // namespace faultline::detail
