// Preloaded into every process of the command. If the process is a compiler, this replaces it with
// the run's compile script before its main starts. So it does not matter how a build finds its
// compilers, and no build file comes to name one of ours.
#define _GNU_SOURCE  // NOLINT(bugprone-reserved-identifier)

#include <dlfcn.h>
#include <limits.h>
#include <regex.h>
#include <spawn.h>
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

static char* uncached_script;  // It runs its arguments. Null outside a run.

// sccache would serve ordinary objects, and keep checked ones. It has no switch to turn it off, and
// a static build of it loads no library. So its caller starts the script in its place.
static const char* without_sccache(const char* program, char* const argv[]) {
  const char* const slash = strrchr(program, '/');
  const int compiles = strcmp(slash != NULL ? slash + 1 : program, "sccache") == 0 &&
                       argv[0] != NULL && argv[1] != NULL && argv[1][0] != '-';
  const int has_script = compiles && uncached_script != NULL && access(uncached_script, X_OK) == 0;
  return has_script ? uncached_script : program;
}

static struct {
  int (*execve)(const char*, char* const[], char* const[]);
  int (*execv)(const char*, char* const[]);
  int (*execvp)(const char*, char* const[]);
  int (*posix_spawn)(pid_t*, const char*, const posix_spawn_file_actions_t*,
                     const posix_spawnattr_t*, char* const[], char* const[]);
} real;

// The constructor calls this, since the child of a vfork must not wait for the loader's lock. But
// another library's constructor may start a program before that.
static void find_real_functions(void) {
  if (real.posix_spawn != NULL) return;
  real.execve = dlsym(RTLD_NEXT, "execve");
  real.execv = dlsym(RTLD_NEXT, "execv");
  real.execvp = dlsym(RTLD_NEXT, "execvp");
  real.posix_spawn = dlsym(RTLD_NEXT, "posix_spawn");
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
int execve(const char* program, char* const argv[], char* const environment[]) {
  find_real_functions();
  return real.execve(without_sccache(program, argv), argv, environment);
}

int execv(const char* program, char* const argv[]) {
  find_real_functions();
  return real.execv(without_sccache(program, argv), argv);
}

int execvp(const char* program, char* const argv[]) {
  find_real_functions();
  return real.execvp(without_sccache(program, argv), argv);
}

int posix_spawn(pid_t* child, const char* program, const posix_spawn_file_actions_t* actions,
                const posix_spawnattr_t* attributes, char* const argv[],
                char* const environment[]) {
  find_real_functions();
  return real.posix_spawn(child, without_sccache(program, argv), actions, attributes, argv,
                          environment);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

// glibc passes main's arguments to a constructor.
__attribute__((constructor)) static void intercept(int argc, char** argv) {
  const char* const folder = getenv("FAULTLINE_RUN_FOLDER");
  char* script = NULL;
  find_real_functions();
  if (folder == NULL || asprintf(&uncached_script, "%s/uncached.sh", folder) < 0) return;
  if (argc < 2 || !is_compiler()) return;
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
