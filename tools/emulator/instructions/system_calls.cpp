// The functions that device code expects the driver to provide: vprintf and __assertfail.
#include <cstdio>

#include "instructions/decoder.hpp"
#include "machine/access.hpp"

namespace emulator {
namespace {

template <class T>
T argument(const thread& t, std::size_t k) {
  return t.get<T>(t.current_function().parameters.at(k).first);
}

template <class T>
T load_value(const thread& t, u64 address) {
  T value;
  place(t, space::generic, address, sizeof value).read(&value);
  return value;
}

std::string load_string(const thread& t, u64 address, u64 longest = UINT64_MAX) {
  std::string text;
  while (text.size() < longest) {
    const char c = load_value<char>(t, address + text.size());
    if (c == '\0') break;
    text += c;
  }
  return text;
}

template <class... Values>
std::string format(const std::string& pattern, Values... values) {
  std::string text(std::snprintf(nullptr, 0, pattern.c_str(), values...), '\0');
  std::snprintf(text.data(), text.size() + 1, pattern.c_str(), values...);
  return text;
}

// The arguments of a printf, each at its natural alignment.
class printf_arguments {
 public:
  printf_arguments(const thread& t, u64 address) : thread_(&t), address_(address) {}

  int taken() const { return taken_; }

  // Formats the next argument by a specification such as "%-8.3f".
  std::string convert(std::string specification) {
    for (std::size_t star = 0; (star = specification.find('*')) != std::string::npos;) {
      specification.replace(star, 1, format("%d", next<s32>()));
    }
    const char conversion = specification.back();
    if (conversion == '%') return "%";
    if (std::strchr("fFeEgGaA", conversion)) return format(specification, next<double>());
    if (conversion == 'p') return format(specification, reinterpret_cast<void*>(next<u64>()));
    if (conversion == 's') return format(specification, next_string(specification).c_str());
    if (!std::strchr("cdiouxX", conversion)) {
      throw unsupported{join({"unknown printf conversion ", specification})};
    }
    const bool wide = specification.find('l') != std::string::npos;
    return wide ? format(specification, next<u64>()) : format(specification, next<u32>());
  }

 private:
  template <class T>
  T next() {
    if (++taken_ > 32) throw unsupported{"CUDA's printf takes at most 32 arguments"};
    address_ = (address_ + sizeof(T) - 1) / sizeof(T) * sizeof(T) + sizeof(T);
    return load_value<T>(*thread_, address_ - sizeof(T));
  }

  std::string next_string(const std::string& specification) {
    const u64 address = next<u64>();
    if (address == 0) return "(null)";
    const std::size_t dot = specification.find('.');
    if (dot == std::string::npos) return load_string(*thread_, address);
    return load_string(*thread_, address, std::strtoull(&specification[dot + 1], nullptr, 10));
  }

  const thread* thread_;
  u64 address_;
  int taken_ = 0;
};

void print(thread& t, const instruction&) {
  const std::string pattern = load_string(t, argument<u64>(t, 0));
  printf_arguments arguments(t, argument<u64>(t, 1));
  std::string text;
  for (std::size_t k = 0; k < pattern.size(); ++k) {
    if (pattern[k] != '%') {
      text += pattern[k];
      continue;
    }
    const std::size_t last = pattern.find_first_not_of("-+ #0123456789.*hl", k + 1);
    if (last == std::string::npos) throw unsupported{"a printf format ends inside a conversion"};
    text += arguments.convert(pattern.substr(k, last - k + 1));
    k = last;
  }
  std::fwrite(text.data(), 1, text.size(), stdout);
  t.set(t.current_function().results.at(0).first, arguments.taken());
}

void fail_assertion(thread& t, const instruction&) {
  const auto text = [&](std::size_t k) { return load_string(t, argument<u64>(t, k)); };
  const triple b = t.home->index;
  std::fprintf(stderr, "%s:%u: %s: block: [%u,%u,%u], thread: [%u,%u,%u] Assertion `%s` failed.\n",
               text(1).c_str(), argument<u32>(t, 2), text(3).c_str(), b.x, b.y, b.z, t.index().x,
               t.index().y, t.index().z, text(0).c_str());
  throw fault{fault_kind::assertion, "failed assertion"};
}

}  // namespace

handler find_system_call(std::string_view name) {
  if (name == "vprintf") return print;
  return name == "__assertfail" ? fail_assertion : nullptr;
}

}  // namespace emulator
