// Runs the Linux program that has this program's name, and waits for it, which Wine's CreateProcess cannot do.
// The tests reach the shader compilers through it.

#include <stdlib.h>
#include <string.h>
#include <windows.h>

int wmain(int count, wchar_t **words) {
    char *(*linux_path)(const wchar_t *) = (void *)GetProcAddress(GetModuleHandleA("kernel32"), "wine_get_unix_file_name");
    int (*spawn)(char **, int wait) = (void *)GetProcAddress(GetModuleHandleA("ntdll"), "__wine_unix_spawnvp");
    char **arguments = calloc(count + 1, sizeof *arguments);
    for (int index = 0; index < count; index++) {
        const wchar_t *word = words[index];
        if (word[0] && word[1] == ':') {
            arguments[index] = linux_path(word);
        } else {
            int size = WideCharToMultiByte(CP_UTF8, 0, word, -1, NULL, 0, NULL, NULL);
            arguments[index] = malloc(size);
            WideCharToMultiByte(CP_UTF8, 0, word, -1, arguments[index], size, NULL, NULL);
        }
    }
    return spawn(arguments, TRUE);
}
