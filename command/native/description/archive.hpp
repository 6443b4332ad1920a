// Writes a description as text, and reads it back. Every number ends in a space, and a string or a
// list starts with its length. One build of the command does both, so the text has no version.
#pragma once

#include <cstdlib>
#include <string>
#include <type_traits>
#include <vector>

namespace faultline_run {

class archive_writer {
 public:
  std::string text;

  template <class... Field>
  void operator()(Field&... all) {
    (write(all), ...);
  }

 private:
  template <class T>
  void write(T& field) {
    if constexpr (std::is_class_v<T>) {
      field.fields(*this);
    } else {
      write_number(static_cast<long long>(field));
    }
  }

  template <class T>
  void write(std::vector<T>& list) {
    write_number(static_cast<long long>(list.size()));
    for (T& item : list) write(item);
  }

  void write(std::string& field) {
    write_number(static_cast<long long>(field.size()));
    text += field;
  }

  void write_number(long long number) { text.append(std::to_string(number)).append(" "); }
};

class archive_reader {
 public:
  explicit archive_reader(const char* text) : next_(text) {}

  template <class... Field>
  void operator()(Field&... all) {
    (read(all), ...);
  }

 private:
  template <class T>
  void read(T& field) {
    if constexpr (std::is_class_v<T>) {
      field.fields(*this);
    } else {
      field = static_cast<T>(read_number());
    }
  }

  template <class T>
  void read(std::vector<T>& list) {
    list.resize(read_number());
    for (T& item : list) read(item);
  }

  void read(std::string& field) {
    const long long length = read_number();
    field.assign(next_, length);
    next_ += length;
  }

  long long read_number() {
    char* end = nullptr;
    const long long number = std::strtoll(next_, &end, 10);
    next_ = end + 1;
    return number;
  }

  const char* next_;
};

template <class Tables>
std::string to_archive(Tables& tables) {
  archive_writer writer;
  writer(tables);
  return writer.text;
}

template <class Tables>
Tables from_archive(const char* text) {
  Tables tables;
  archive_reader{text}(tables);
  return tables;
}

}  // namespace faultline_run
