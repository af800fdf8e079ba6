#include "work/program.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "machine/machine.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define ELF_MAGIC "\177ELF"
#define BLANKS " \t"

void dg_program_read_head(struct dg_program_head *head, int folder_fd, const char *path)
{
    const int fd = openat(folder_fd, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    const ssize_t size = fd < 0 ? 0 : read(fd, head->text, sizeof head->text - 1);

    head->size = (size_t)DG_MAX(size, 0);
    head->text[head->size] = '\0';
    if (fd >= 0)
        close(fd);
}

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

size_t dg_byte_order_mark_size(const char *text, size_t size)
{
    const size_t mark = strlen(BYTE_ORDER_MARK);

    return size >= mark && memcmp(text, BYTE_ORDER_MARK, mark) == 0 ? mark : 0;
}

bool dg_program_is_script(const struct dg_program_head *head)
{
    return strlen(head->text) == head->size && !starts_with(head->text, ELF_MAGIC);
}

bool dg_program_needs_mending(const struct dg_program_head *head)
{
    const size_t line = strcspn(head->text, "\r\n");

    return dg_program_is_script(head) && (dg_byte_order_mark_size(head->text, head->size) > 0 ||
                                          starts_with(head->text + line, "\r\n"));
}

int dg_program_mend(int from, int to)
{
    char block[16 * DG_KIB];
    ssize_t size;
    int rc = 0;

    for (off_t at = 0; rc == 0 && (size = pread(from, block, sizeof block, at)) != 0;) {
        if (size < 0)
            return -errno;

        /* The last byte of a full block is only looked ahead to. */
        const ssize_t end = size - (size == sizeof block);
        size_t kept = 0;
        for (ssize_t i = at ? 0 : (ssize_t)dg_byte_order_mark_size(block, size); i < end; i++)
            if (block[i] != '\r' || i + 1 == size || block[i + 1] != '\n')
                block[kept++] = block[i];
        rc = dg_write_all(to, block, kept);
        at += end;
    }
    return rc;
}

bool dg_program_find(const char *name, char path[PATH_MAX])
{
    for (const char *folder = dg_machine_path();; folder++) {
        const int size = (int)strcspn(folder, ":");
        struct stat status;

        if (snprintf(path, PATH_MAX, "%.*s/%s", size ? size : 1, size ? folder : ".", name) <
                PATH_MAX &&
            stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0)
            return true;
        folder += size;
        if (!*folder)
            return false;
    }
}

/* The first word of the #! line; "" if there is none. */
static void name_interpreter(const struct dg_program_head *head, char word[sizeof head->text])
{
    const char *at = starts_with(head->text, "#!") ? head->text + 2 : "";

    at += strspn(at, BLANKS);
    snprintf(word, sizeof head->text, "%.*s", (int)strcspn(at, BLANKS "\n"), at);
}

bool dg_program_explain_refusal(const char *program, const struct dg_program_head *head,
                                int refusal, struct dg_error *why)
{
    char interpreter[sizeof head->text];
    const char *cause = strerror(refusal);

    name_interpreter(head, interpreter);
    if (refusal == ENOENT && strchr(interpreter, '\r')) {
        cause = "its first line ends in CRLF";
    } else if (refusal == ENOENT && *interpreter) {
        dg_error_set(why, -refusal, "cannot run %.200s: its interpreter %.200s is missing", program,
                     interpreter);
        return true;
    } else if (refusal == ENOENT && head->size > 0) {
        cause = "the loader that it names is missing: it was built for another system";
    } else if (refusal == ENOENT && !strchr(program, '/')) {
        cause = "it is not on the slave's PATH (a program named with a '/' is sent along)";
    } else if (refusal == ENOEXEC) {
        cause = "it is no program for this system or processor";
    } else if (refusal == EACCES) {
        cause = "it or its interpreter may not be run here (is the slave's folder mounted noexec?)";
    }
    dg_error_set(why, -refusal, "cannot run %.200s: %s", program, cause);
    return refusal != E2BIG && refusal != ENAMETOOLONG;
}

/* What follows "NAME: " at the start of the text, or NULL. */
static const char *complaint_of(const char *name, const char *text)
{
    return starts_with(text, name) && starts_with(text + strlen(name), ": ")
               ? text + strlen(name) + 2
               : NULL;
}

/* The words are those of glibc's loader, which are never translated. */
static bool is_loaders_complaint(const char *complaint, unsigned status)
{
    const char *version = strstr(complaint, "' not found (required by ");

    if (status == 127)
        return starts_with(complaint, "error while loading shared libraries: ") ||
               starts_with(complaint, "symbol lookup error: ") ||
               starts_with(complaint, "CPU ISA level is lower than required");
    return status == 1 && version && version < strchrnul(complaint, '\n');
}

bool dg_program_explain_exit(const char *program, const struct dg_program_head *head,
                             unsigned status, const char *first_error, struct dg_error *why)
{
    char interpreter[sizeof head->text];
    const char *complaint = complaint_of(program, first_error);

    name_interpreter(head, interpreter);
    if (*interpreter) {
        /* env calls itself by the whole path only when the kernel has started it so. */
        complaint = complaint_of(interpreter, first_error);
        if (complaint && status == 127 && strcmp(dg_path_name(interpreter), "env") == 0) {
            dg_error_set(why, -ENOENT, "cannot run %.200s: its interpreter is missing: %.*s",
                         program, (int)strcspn(complaint, "\n"), complaint);
            return true;
        }
    }
    if (!complaint || !is_loaders_complaint(complaint, status))
        return false;
    dg_error_set(why, -ELIBACC, "cannot run %.200s: %.*s", program, (int)strcspn(complaint, "\n"),
                 complaint);
    return true;
}
