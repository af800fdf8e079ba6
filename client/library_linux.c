#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "client/library.h"
#include "protocol/rules.h"

#define ORIGIN "$ORIGIN"

enum {
    ENTRY_LIMIT = 4096,
};

/* What a program's dynamic section says. */
struct needs {
    bool needs_mpi;
    char run_path[PATH_MAX];
};

static bool read_at(int fd, void *out, size_t size, uint64_t offset)
{
    return pread(fd, out, size, (off_t)offset) == (ssize_t)size;
}

static void read_text(int fd, char text[PATH_MAX], uint64_t offset)
{
    const ssize_t size = pread(fd, text, PATH_MAX - 1, (off_t)offset);

    text[DG_MAX(size, 0)] = '\0';
}

static void read_dynamic_section(int fd, const ElfW(Shdr) * section, const ElfW(Shdr) * strings,
                                 struct needs *needs)
{
    char name[PATH_MAX];
    ElfW(Dyn) entry;

    for (size_t i = 0; i < DG_MIN(section->sh_size / sizeof entry, ENTRY_LIMIT); i++) {
        if (!read_at(fd, &entry, sizeof entry, section->sh_offset + i * sizeof entry))
            return;
        if (entry.d_tag == DT_RUNPATH || entry.d_tag == DT_RPATH)
            read_text(fd, needs->run_path, strings->sh_offset + entry.d_un.d_val);
        if (entry.d_tag == DT_NEEDED) {
            read_text(fd, name, strings->sh_offset + entry.d_un.d_val);
            needs->needs_mpi |= strcmp(name, DG_MPI_LIBRARY) == 0;
        }
    }
}

/* What is no ELF file of this machine's kind needs nothing. */
static void read_needs(int fd, struct needs *needs)
{
    ElfW(Ehdr) header;
    ElfW(Shdr) section;
    ElfW(Shdr) strings;

    if (!read_at(fd, &header, sizeof header, 0) || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
        header.e_shentsize != sizeof section)
        return;
    for (size_t i = 0; i < header.e_shnum; i++)
        if (read_at(fd, &section, sizeof section, header.e_shoff + i * sizeof section) &&
            section.sh_type == SHT_DYNAMIC &&
            read_at(fd, &strings, sizeof strings,
                    header.e_shoff + section.sh_link * sizeof strings))
            read_dynamic_section(fd, &section, &strings, needs);
}

/* `folders` are separated by colons, and $ORIGIN in them is the folder that `program` is in. */
static bool search(const char *folders, const char *program, char path[PATH_MAX])
{
    char real[PATH_MAX];
    const char *origin = program && realpath(program, real) ? dirname(real) : ".";

    for (; folders && *(folders += strspn(folders, ":")); folders += strcspn(folders, ":")) {
        const size_t skip = strncmp(folders, ORIGIN, strlen(ORIGIN)) == 0 ? strlen(ORIGIN) : 0;

        if (snprintf(path, PATH_MAX, "%s%.*s/" DG_MPI_LIBRARY, skip ? origin : "",
                     (int)(strcspn(folders, ":") - skip), folders + skip) < PATH_MAX &&
            access(path, R_OK) == 0)
            return true;
    }
    return false;
}

int dg_find_mpi_library(const char *program, char path[PATH_MAX], struct dg_error *error)
{
    struct needs needs = {0};

    if (search(ORIGIN "/../lib", "/proc/self/exe", path) ||
        search(getenv("LD_LIBRARY_PATH"), program, path))
        return 0;

    const int fd = program ? open(program, O_RDONLY | O_CLOEXEC) : -1;
    if (fd >= 0) {
        read_needs(fd, &needs);
        close(fd);
    }
    if (!needs.needs_mpi)
        return -ENOENT;
    if (search(needs.run_path, program, path))
        return 0;
    return dg_error_set(error, -EINVAL,
                        "cannot find " DG_MPI_LIBRARY " for %s: add its folder to LD_LIBRARY_PATH",
                        program);
}
