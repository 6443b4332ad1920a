// The report and its hints, and the JSON. process/ checks the JSON with a real parser too.
#include <climits>
#include <cmath>

#include "support/faults.hpp"

namespace {

fl::fault sample() {
  fl::fault f;
  f.name = "partial";
  f.space = fl::memory_space::global;
  f.access = fl::access_kind::write;
  f.index = {0, 129}, f.extents = {2, 64}, f.dim = 1;
  f.file = "missing/backward.cuh", f.line = 88, f.function = "decay_gradient";
  f.block = {1, 2, 3}, f.thread = {4, 0, 0}, f.device = 0, f.count = 31;
  f.pid = 7, f.hostname = "node", f.time = "2026-01-02T03:04:05.006Z";
  f.element_type = "float", f.bound_at = "launch.cu:41";
  return f;
}

// These views are never accessed within bounds, so they may claim far more than this.
char anything[1];

std::string hint_at(std::int64_t index, std::int64_t extent) {
  return thrown_by([&] { fl::span<char>(anything, extent)[index] = 0; }).hint;
}

}  // namespace

TEST_CASE("the report's layout") {
  fl::fault f = sample();
  f.launched_at = "launch.cu:44", f.hint = "A guess.";
  CHECK(fl::to_string(f) ==
        "faultline: out-of-bounds write to \"partial\", dim 1: index 129, extent 64\n"
        "  at    missing/backward.cuh:88 in decay_gradient\n"
        "  index [0, 129] of shape [2, 64], float in global memory, bound at launch.cu:41\n"
        "  by    block (1,2,3) thread (4,0,0) on device 0, first of 31 faults at this line\n"
        "  from  the launch before launch.cu:44\n"
        "  hint  A guess.");

  f.file = __FILE__, f.line = __LINE__;
  CHECK(contains(fl::to_string(f), "\n  |     f.file = __FILE__, f.line = __LINE__;\n"));
  f.line = 1000000;
  CHECK(!contains(fl::to_string(f), "|"));
  CHECK(contains(fl::to_string(fl::fault{}), "out-of-bounds access to unnamed host memory"));
}

TEST_CASE("the JSON has the fields of version 1, and then the report") {
  CHECK(fl::to_json(sample()) ==
        R"({"version":1,"kind":"out_of_bounds","name":"partial","space":"global","access":"write",)"
        R"("index":[0,129],"extents":[2,64],"dim":1,"file":"missing/backward.cuh","line":88,)"
        R"("function":"decay_gradient","block":[1,2,3],"thread":[4,0,0],"device":0,"count":31,)"
        R"("lost":0,"pid":7,"hostname":"node","time":"2026-01-02T03:04:05.006Z",)"
        R"("element_type":"float","bound_at":"launch.cu:41",)"
        R"("report":"faultline: out-of-bounds write to \"partial\", dim 1: index 129, extent 64\n)"
        R"(  at    missing/backward.cuh:88 in decay_gradient\n)"
        R"(  index [0, 129] of shape [2, 64], float in global memory, bound at launch.cu:41\n)"
        R"(  by    block (1,2,3) thread (4,0,0) on device 0, first of 31 faults)"
        R"( at this line"})");
}

TEST_CASE("a rank and a note on the size have fields, and the note has a row") {
  fl::fault f = sample();
  f.hint = "A guess.", f.process_rank = 0, f.bound_note = "from a\ntable";
  CHECK(contains(fl::to_json(f),
                 R"("hint":"A guess.","process_rank":0,"bound_note":"from a\ntable",)"));
  CHECK(contains(fl::to_string(f), "bound at launch.cu:41\n  size  from a\\ntable\n  by    "));
}

TEST_CASE("the place where a pointer was formed has a field, a row and its source") {
  fl::fault f = sample();
  f.formed_at = __FILE__ ":" + std::to_string(__LINE__);
  CHECK(contains(fl::to_string(f), "\n  via   the part made at " + f.formed_at));
  f.index = f.extents = {4};
  CHECK(contains(fl::to_json(f), R"("formed_at":")" + f.formed_at + "\","));
  CHECK(contains(fl::to_string(f), "decay_gradient\n  via   the pointer formed at " + f.formed_at +
                                       "\n  |     f.formed_at = __FILE__"));
  for (const char* odd : {"12", "a.cu:", ":1", __FILE__ ":99999999999999999999"}) {
    f.formed_at = odd;
    CHECK(!contains(fl::to_string(f), "|"));
  }
}

TEST_CASE("numbers that a double cannot carry are strings in JSON") {
  fl::fault f = sample();
  f.index = {1LL << 53, -(1LL << 53) - 1};
  f.operands = {std::nan(""), -HUGE_VAL, natural(ULLONG_MAX), 0.1, double{0.1F}, 2.0, 1e300};
  CHECK(contains(fl::to_json(f), R"("index":[9007199254740992,"-9007199254740993"])"));
  CHECK(contains(fl::to_json(f), R"("operands":["NaN","-Infinity","18446744073709551615",0.1,)"
                                 R"(0.10000000149011612,2.0,1e+300])"));
}

TEST_CASE("hostile text stays text") {
  fl::fault f = sample();
  f.name =
      "a\"b\\c\n\x1b[2J%s\xff\xc3\xa9\xc2\x9b\xe2\x80\xae\xed\xa0\x80";  // NOLINT(misc-misleading-bidirectional)
  CHECK(contains(fl::to_string(f), R"("a\"b\\c\n\x1b[2J%s\xffé\u009b\u202e\xed\xa0\x80")"));
  CHECK(contains(fl::to_json(f), R"("a\"b\\c\n\u001b[2J%s\ufffdé\u009b\u202e\ufffd\ufffd\ufffd")"));
}

TEST_CASE("a long name is cut at 127 bytes, between characters, with a mark" * if_checked()) {
  const auto kept = [](const std::string& name) {
    return thrown_by([&] { fl::bind(anything, 1, name)[1] = 0; }).name;
  };
  CHECK(kept(std::string(127, 'x')) == std::string(127, 'x'));
  CHECK(kept(std::string(1 << 20, 'x')) == std::string(127, 'x') + "...");
  CHECK(kept(std::string(126, 'x') + "é") == std::string(126, 'x') + "...");
}

TEST_CASE("a hint is given where the numbers suggest a cause, and not otherwise" * if_checked()) {
  CHECK(contains(hint_at(10, 10), "one past the end"));
  CHECK(contains(hint_at(-1, 10), "padding marker"));
  CHECK(contains(hint_at(INT_MAX, 10), "never updated"));
  CHECK(hint_at(-2147352576, 3000000000) == "This may be 2147614720 after a 32-bit wrap.");
  CHECK(contains(hint_at(4294967294, 10), "may be -2 after a 32-bit wrap"));
  for (const std::int64_t index : {11LL, 4093LL, -2LL, -70000LL, 1LL << 40, LLONG_MIN, LLONG_MAX}) {
    CHECK(hint_at(index, 10).empty());
  }
  CHECK(hint_at(0, 0).empty());
}

TEST_CASE("a hint names the element that an overrun lands on" * if_checked()) {
  char data[64] = {};
  const fl::tensor<char, 3> x(data, {2, 3, 4});
  const fl::strided<char, 2> padded(data, {4, 5}, {8, 1});
  const fl::strided<char, 2> flipped(data + 3, {4, 5}, {-1, 4});
  CHECK(contains(thrown_by([&] { x(0, 2, 9) = 0; }).hint, "aliases element [1, 1, 1]"));
  CHECK(contains(thrown_by([&] { x(1, 0, -2) = 0; }).hint, "aliases element [0, 2, 2]"));
  CHECK(thrown_by([&] { x(1, 2, 9) = 0; }).hint.empty());
  CHECK(contains(thrown_by([&] { padded(1, 9) = 0; }).hint, "aliases element [2, 1]"));
  CHECK(thrown_by([&] { padded(1, 6) = 0; }).hint.empty());
  CHECK(contains(thrown_by([&] { flipped(5, 2) = 0; }).hint, "aliases element [1, 1]"));
  const fl::strided<const char, 2> vast(data, {1LL << 62, 1}, {0, LLONG_MIN});
  CHECK(thrown_by([&] { return vast(LLONG_MIN, 0); }).index[0] == LLONG_MIN);
}
