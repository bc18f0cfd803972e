/* git.exe for Wine. It runs the host's git.
 *
 * A Unix program cannot use Wine's pipes, so its streams go through files. */
#include <ctype.h>
#include <fcntl.h>
#include <io.h>
#include <stdio.h>
#include <string.h>
#include <windows.h>

#define MAX_ARGUMENTS 4096

typedef LONG(WINAPI *unix_spawn)(char *const argv[], int wait);

/* `Z:\a\b` becomes `/a/b`, wherever in the text it is. */
static char *for_unix(const wchar_t *wide) {
    int size = WideCharToMultiByte(CP_UTF8, 0, wide, -1, NULL, 0, NULL, NULL);
    char *text = malloc(size), *end = text;
    WideCharToMultiByte(CP_UTF8, 0, wide, -1, text, size, NULL, NULL);
    for (const char *next = text; *next; next++) {
        if (toupper(next[0]) == 'Z' && next[1] == ':' && (next[2] == '\\' || next[2] == '/'))
            next += 2;
        *end++ = *next == '\\' ? '/' : *next;
    }
    *end = '\0';
    return text;
}

static void copy(FILE *from, FILE *to) {
    char block[1 << 16];
    size_t size;
    _setmode(_fileno(from), _O_BINARY);
    _setmode(_fileno(to), _O_BINARY);
    while ((size = fread(block, 1, sizeof block, from)) > 0)
        fwrite(block, 1, size, to);
    fclose(from);
    fclose(to);
}

int wmain(int argc, wchar_t **argv, wchar_t **environment) {
    char *command[MAX_ARGUMENTS] = {
        "/bin/sh", "-c",
        "cd \"$1\" && exec <\"$2\" >\"$3\" 2>\"$4\" && shift 4 && exec env \"$@\"", "sh",
        for_unix(_wgetcwd(NULL, 0))};
    int count = 5;

    wchar_t folder[MAX_PATH], streams[3][MAX_PATH];
    GetTempPathW(MAX_PATH, folder);
    for (int i = 0; i < 3; i++) {
        GetTempFileNameW(folder, L"git", 0, streams[i]);
        command[count++] = for_unix(streams[i]);
    }
    /* The Unix side does not see what a Windows parent has set. */
    for (wchar_t **setting = environment; *setting; setting++)
        if (wcsncmp(*setting, L"GIT_", 4) == 0)
            command[count++] = for_unix(*setting);
    command[count++] = "git";
    for (int i = 1; i < argc && count < MAX_ARGUMENTS - 1; i++)
        command[count++] = for_unix(argv[i]);

    if (GetFileType(GetStdHandle(STD_INPUT_HANDLE)) == FILE_TYPE_PIPE)
        copy(stdin, _wfopen(streams[0], L"wb"));
    unix_spawn spawn = (unix_spawn)GetProcAddress(GetModuleHandleA("ntdll"), "__wine_unix_spawnvp");
    int exit_code = spawn(command, TRUE);
    copy(_wfopen(streams[1], L"rb"), stdout);
    copy(_wfopen(streams[2], L"rb"), stderr);
    for (int i = 0; i < 3; i++)
        DeleteFileW(streams[i]);
    return exit_code;
}
