#define Py_BUILD_CORE 1  // NOLINT(readability-identifier-naming)
#include "python_frames.h"

#include <Python.h>

#if PY_VERSION_HEX >= 0x030e0000
#include <internal/pycore_interpframe.h>
#elif PY_VERSION_HEX >= 0x030b0000
#include <internal/pycore_frame.h>
#else
#include <frameobject.h>
#endif

#if PY_VERSION_HEX >= 0x030b0000

typedef _PyInterpreterFrame frame_type;

// The interpreter also has frames of its own, and ones that it has not finished.
static frame_type* first_complete(frame_type* frame) {
  while (frame != NULL && _PyFrame_IsIncomplete(frame)) frame = frame->previous;
  return frame;
}

#if PY_VERSION_HEX >= 0x030d0000
static frame_type* innermost(PyThreadState* thread) {
  return first_complete(thread->current_frame);
}
static PyCodeObject* code_of(frame_type* frame) { return _PyFrame_GetCode(frame); }
#else
static frame_type* innermost(PyThreadState* thread) {
  return first_complete(thread->cframe->current_frame);
}
static PyCodeObject* code_of(frame_type* frame) { return frame->f_code; }
#endif

static frame_type* caller_of(frame_type* frame) { return first_complete(frame->previous); }
static int instruction_of(frame_type* frame) { return _PyInterpreterFrame_LASTI(frame); }

#else

typedef PyFrameObject frame_type;

static frame_type* innermost(PyThreadState* thread) { return thread->frame; }
static PyCodeObject* code_of(frame_type* frame) { return frame->f_code; }
static frame_type* caller_of(frame_type* frame) { return frame->f_back; }
static int instruction_of(frame_type* frame) { return frame->f_lasti; }

#endif

static struct python_text text_of(PyObject* string) {
  const int width = (int)PyUnicode_KIND(string);
  return (struct python_text){PyUnicode_DATA(string), PyUnicode_GET_LENGTH(string) * width, width};
}

const void* faultline_innermost_frame(void) {
  PyThreadState* const thread = Py_IsInitialized() ? PyGILState_GetThisThreadState() : NULL;
  return thread != NULL ? innermost(thread) : NULL;
}

const void* faultline_calling_frame(const void* frame) { return caller_of((frame_type*)frame); }

struct python_code faultline_code_of_frame(const void* frame) {
  PyCodeObject* const code = code_of((frame_type*)frame);
#if PY_VERSION_HEX >= 0x030a0000
  PyObject* const table = code->co_linetable;
#else
  PyObject* const table = code->co_lnotab;
#endif
  const struct python_text lines = {PyBytes_AS_STRING(table), PyBytes_GET_SIZE(table), 1};
  return (struct python_code){code, text_of(code->co_filename), text_of(code->co_name), lines,
                              code->co_firstlineno};
}

int faultline_instruction_of_frame(const void* frame) { return instruction_of((frame_type*)frame); }

int faultline_line_of_frame(const void* frame) {
  frame_type* const own = (frame_type*)frame;
#if PY_VERSION_HEX >= 0x030c0000
  return PyUnstable_InterpreterFrame_GetLine(own);
#elif PY_VERSION_HEX >= 0x030b0000
  return PyCode_Addr2Line(code_of(own), instruction_of(own) * (int)sizeof(_Py_CODEUNIT));
#else
  return PyFrame_GetLineNumber(own);
#endif
}
