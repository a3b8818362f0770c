/* Preloaded, it makes /proc and /sys those of the folder $OTHER_ROOT, as a chroot would with no privileges. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int open64(const char *path, int flags, ...) {
    va_list arguments;
    va_start(arguments, flags);
    mode_t mode = flags & O_CREAT ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);
    char moved[PATH_MAX];
    if (strncmp(path, "/proc/", 6) == 0 || strncmp(path, "/sys/", 5) == 0) {
        snprintf(moved, sizeof moved, "%s%s", getenv("OTHER_ROOT"), path);
        path = moved;
    }
    return openat(AT_FDCWD, path, flags, mode);
}
