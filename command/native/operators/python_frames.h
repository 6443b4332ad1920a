// Reads the calling thread's own Python frames, with or without the GIL.
//
// PyTorch releases the GIL before it runs an operator. To take it again could deadlock, since the
// operator's caller may hold a lock that the GIL's owner waits for. It is not needed: only this
// thread changes its frames, and they keep their code alive. But Python's public functions count
// references, so python_frames.c reads its internal structs, whose headers are not valid C++.
#pragma once

#include <stddef.h>  // NOLINT(modernize-deprecated-headers)

#ifdef __cplusplus
extern "C" {
#endif

struct python_text {
  const char* data;
  size_t bytes;
  int character_bytes;  // 1, 2 or 4.
};

// All that decides which line an instruction has.
struct python_code {
  const void* address;  // Other code may get it, once this has been freed.
  struct python_text file;
  struct python_text function;
  struct python_text line_table;
  int first_line;
};

// Each of these two returns null if there is none.
const void* faultline_innermost_frame(void);
const void* faultline_calling_frame(const void* frame);

struct python_code faultline_code_of_frame(const void* frame);
int faultline_instruction_of_frame(const void* frame);
int faultline_line_of_frame(
    const void* frame);  // It takes time in proportion to the code's length.

#ifdef __cplusplus
}
#endif
