#include "places.hpp"

#include <charconv>

#include "../../ptx/lexer.hpp"

namespace faultline_run {
namespace {

std::uint64_t take_number(ptx::lexer& in) {
  const std::string_view digits = in.take();
  std::uint64_t number = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), number);
  return number;
}

// cicc writes each byte that is not printable as three octal digits.
std::string unquoted(std::string_view quoted) {
  std::string text;
  for (std::size_t at = 1; at + 1 < quoted.size(); ++at) {
    unsigned byte = static_cast<unsigned char>(quoted[at]);
    if (byte == '\\') {
      const std::string_view digits = quoted.substr(++at, 3);
      byte = static_cast<unsigned char>(quoted[at]);
      const auto read = std::from_chars(digits.data(), digits.data() + digits.size(), byte, 8);
      if (read.ec == std::errc{}) at += read.ptr - digits.data() - 1;
    }
    text += static_cast<char>(byte);
  }
  return text;
}

}  // namespace

int reported_place(const site_tables& sites, int place) {
  const auto owner = [&](int frame) { return sites.files[sites.places[frame].file].owner; };
  int best = place;
  for (int frame = place; frame >= 0; frame = sites.places[frame].caller) {
    if (owner(frame) < owner(best)) best = frame;
  }
  return best;
}

void place_reader::start_module(const ptx::module& source) {
  files_of_module_.clear();
  for (const auto& [number, quoted] : source.files) {
    const std::string path = unquoted(quoted);
    const auto [known, is_new] = file_numbers_.emplace(path, sites_->files.size());
    if (is_new) sites_->files.push_back(options_->describe_file(path));
    files_of_module_[number] = known->second;
  }

  strings_of_module_.clear();
  const auto section = source.sections.find(".debug_str");
  if (section == source.sections.end()) return;
  std::string* text = nullptr;
  for (ptx::lexer in(section->second, 1); !in.peek().empty();) {
    if (in.at_number()) {
      const auto byte = static_cast<char>(take_number(in));
      if (text != nullptr && byte != '\0') *text += byte;
    } else if (const std::string_view label = in.take(); in.accept(":")) {
      text = &strings_of_module_[label];
    }
  }
}

void place_reader::start_function(std::string_view symbol) {
  function_ = number_of_symbol(std::string(symbol));
  latest_at_.clear();
}

int place_reader::read(std::string_view loc) {
  ptx::lexer in(loc, 1);
  in.take();
  const auto take_position = [&] {
    return position{take_number(in), take_number(in), take_number(in)};
  };
  const position here = take_position();
  int function = function_;
  int caller = -1;
  while (!in.peek().empty()) {
    const std::string_view word = in.take();
    if (word == "function_name") function = number_of_symbol(strings_of_module_[in.take()]);
    if (word != "inlined_at") continue;
    const position call = take_position();
    const auto known = latest_at_.find(call);
    caller = known != latest_at_.end() ? known->second : number_of_place(call, function_, -1);
  }
  if (options_->is_triton && caller < 0) {
    caller = caller_in_comment(loc);
    if (caller >= 0) function = number_of_symbol("");
  }
  return latest_at_[here] = number_of_place(here, function, caller);
}

// Some releases of Triton give the calls only in a comment after the directive, with no folders and
// no functions: `// a.py:4:23 @[ b.py:8:38 @[ b.py:20:5 ] ]`.
int place_reader::caller_in_comment(std::string_view loc) {
  constexpr std::string_view separator = " @[ ";
  const char* const after = &loc.back() + 1;  // The module's text is a std::string.
  std::string_view rest(after, std::strcspn(after, "\n"));
  int caller = -1;
  bool is_outermost = true;
  for (std::size_t at = 0; (at = rest.rfind(separator)) != std::string_view::npos;) {
    const std::string_view call = rest.substr(at + separator.size());
    rest = rest.substr(0, at);
    const std::size_t colon = call.rfind(':', call.rfind(':') - 1);
    const std::string ending = '/' + std::string(call.substr(0, colon));
    std::vector<std::uint64_t> files;
    for (const auto& [number, file] : files_of_module_) {
      const std::string& path = sites_->files[file].path;
      if (path.size() >= ending.size() && path.rfind(ending) == path.size() - ending.size())
        files.push_back(number);
    }
    const int function = std::exchange(is_outermost, false) ? function_ : number_of_symbol("");
    ptx::lexer line(call.substr(colon + 1), 1);
    if (files.size() == 1)
      caller = number_of_place({files.front(), take_number(line), 0}, function, caller);
  }
  return caller;
}

bool place_reader::is_faultlines(int place) const {
  for (; place >= 0; place = sites_->places[place].caller) {
    const file_owner owner = sites_->files[sites_->places[place].file].owner;
    if (owner != file_owner::toolkit) return owner == file_owner::faultline;
  }
  return false;
}

int place_reader::number_of_symbol(const std::string& symbol) {
  const auto [known, is_new] = symbol_numbers_.emplace(symbol, sites_->symbols.size());
  if (is_new) sites_->symbols.push_back(symbol);
  return known->second;
}

// The optimiser gives line 0 to code that it has merged from several lines. Its call stands for it.
int place_reader::number_of_place(const position& at, int function, int caller) {
  const auto file = files_of_module_.find(at[0]);
  const auto line = static_cast<int>(at[1]);
  if (file == files_of_module_.end() || line == 0) return caller;
  const std::array<int, 4> key{file->second, line, function, caller};
  const auto [known, is_new] = place_numbers_.emplace(key, sites_->places.size());
  if (is_new) sites_->places.push_back({file->second, line, function, caller});
  return known->second;
}

}  // namespace faultline_run
