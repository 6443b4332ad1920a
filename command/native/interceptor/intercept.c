// Preloaded into every process of the command. If the process is a compiler, this replaces it with
// the run's compile script before its main starts. So it does not matter how a build finds its
// compilers, and no build file comes to name one of ours.
#define _GNU_SOURCE  // NOLINT(bugprone-reserved-identifier)

#include <limits.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

// A compiler's name, with an optional target and version, as in x86_64-linux-gnu-g++-12.
static const char* const compilers =
    "/([^/]+-)?(nvcc|gcc|[gc]\\+\\+|clang|clang\\+\\+)(-[0-9.]+)?$";

static int is_compiler(void) {
  char program[PATH_MAX] = {0};
  regex_t pattern;
  if (readlink("/proc/self/exe", program, sizeof program - 1) < 0) return 0;
  if (regcomp(&pattern, compilers, REG_EXTENDED | REG_NOSUB) != 0) return 0;
  const int matches = regexec(&pattern, program, 0, NULL, 0) == 0;
  regfree(&pattern);
  return matches;
}

// glibc passes main's arguments to a constructor.
__attribute__((constructor)) static void intercept(int argc, char** argv) {
  const char* const folder = getenv("FAULTLINE_RUN_FOLDER");
  char* script = NULL;
  if (folder == NULL || argc < 2 || !is_compiler()) return;
  if (asprintf(&script, "%s/compile.sh", folder) < 0) return;

  char* command[argc + 3];
  command[0] = "sh";
  command[1] = script;
  command[2] = (char*)getauxval(AT_EXECFN);  // The path as it was given, which may be a link.
  for (int i = 1; i <= argc; ++i) command[i + 2] = argv[i];
  // The script is gone if this process has outlived `faultline run`. The compiler then runs as is.
  if (access(script, R_OK) == 0) execv("/bin/sh", command);
  free(script);
}
