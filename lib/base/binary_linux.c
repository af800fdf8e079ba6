/* Reads the program headers, as the loader does: section headers may have been stripped. */
#include "base/binary.h"

#include <byteswap.h>
#include <ctype.h>
#include <endian.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <string.h>
#include <unistd.h>

#define OWN_CLASS (sizeof(void *) == 8 ? ELFCLASS64 : ELFCLASS32)
#define OWN_ORDER (BYTE_ORDER == LITTLE_ENDIAN ? ELFDATA2LSB : ELFDATA2MSB)
#define GLIBC_VERSION "GLIBC_"
#define GLIBC_RELEASE "glibc "

/* Far above what linkers make. They bound the work for a damaged file. */
enum {
    SEGMENT_LIMIT = 64,
    ENTRY_LIMIT = 1024,
    VERSION_LIMIT = 1024,
};

struct image {
    int fd;
    struct dg_arena *arena;
    ElfW(Phdr) segments[SEGMENT_LIMIT];
    size_t segment_count;
    uint64_t strings; /* the address of the dynamic section's string table */
};

static const char *name_arch(unsigned machine, const unsigned char *ident)
{
    const bool is_little = ident[EI_DATA] == ELFDATA2LSB;

    if (ident[EI_CLASS] != ELFCLASS64) /* 64-bit machines may run these too */
        return NULL;
    switch (machine) {
    case EM_X86_64:
        return "x86_64";
    case EM_AARCH64:
        return is_little ? "aarch64" : "aarch64_be";
    case EM_PPC64:
        return is_little ? "ppc64le" : "ppc64";
    case EM_RISCV:
        return "riscv64";
    case EM_S390:
        return "s390x";
    default:
        return NULL;
    }
}

/* Returns how many bytes there are at that address of the loaded image, up to `size`. */
static size_t read_at(const struct image *image, uint64_t address, void *out, size_t size)
{
    for (size_t i = 0; i < image->segment_count; i++) {
        const ElfW(Phdr) *segment = &image->segments[i];
        const uint64_t into = address - segment->p_vaddr;

        if (segment->p_type == PT_LOAD && into < segment->p_filesz) {
            const ssize_t got = pread(image->fd, out, size, (off_t)(segment->p_offset + into));

            return (size_t)DG_MAX(got, 0);
        }
    }
    return 0;
}

static const char *read_text(const struct image *image, uint64_t offset)
{
    char text[PATH_MAX];

    text[read_at(image, image->strings + offset, text, sizeof text - 1)] = '\0';
    return dg_arena_text(image->arena, text);
}

static void note_version(struct dg_binary *binary, const char *version)
{
    if (!version || strncmp(version, GLIBC_VERSION, strlen(GLIBC_VERSION)) != 0)
        return;
    version += strlen(GLIBC_VERSION);
    if (strcmp(version, "ABI_DT_RELR") == 0)
        version = "2.36";
    if (isdigit((unsigned char)*version) &&
        (!binary->glibc || strverscmp(version, binary->glibc) > 0))
        binary->glibc = version;
}

/* A chain of libraries, each with a chain of the versions that are needed of it. */
static void read_versions(const struct image *image, uint64_t address, struct dg_binary *binary)
{
    ElfW(Verneed) library;
    ElfW(Vernaux) version;
    int budget = VERSION_LIMIT;

    while (budget-- > 0 && read_at(image, address, &library, sizeof library) == sizeof library) {
        uint64_t at = address + library.vn_aux;

        for (size_t i = 0; i < library.vn_cnt && budget-- > 0 &&
                           read_at(image, at, &version, sizeof version) == sizeof version;
             i++, at += version.vna_next)
            if (!(version.vna_flags & VER_FLG_WEAK))
                note_version(binary, read_text(image, version.vna_name));
        if (library.vn_next == 0)
            break;
        address += library.vn_next;
    }
}

static void add_needed(struct dg_binary *binary, const char *name)
{
    if (name && *name && binary->needed)
        binary->needed[binary->needed_count++] = name;
}

static void read_dynamic(struct image *image, const ElfW(Phdr) * segment, struct dg_binary *binary)
{
    ElfW(Dyn) entries[ENTRY_LIMIT];
    const size_t size =
        read_at(image, segment->p_vaddr, entries, DG_MIN(segment->p_filesz, sizeof entries));
    size_t count = 0;

    for (; count < size / sizeof *entries && entries[count].d_tag != DT_NULL; count++)
        if (entries[count].d_tag == DT_STRTAB)
            image->strings = entries[count].d_un.d_ptr;
    binary->needed = dg_arena_array(image->arena, count + 1, sizeof *binary->needed);
    for (const ElfW(Dyn) *entry = entries; entry < entries + count; entry++) {
        if (entry->d_tag == DT_NEEDED)
            add_needed(binary, read_text(image, entry->d_un.d_val));
        else if (entry->d_tag == DT_RPATH)
            binary->rpath = read_text(image, entry->d_un.d_val);
        else if (entry->d_tag == DT_RUNPATH)
            binary->runpath = read_text(image, entry->d_un.d_val);
        else if (entry->d_tag == DT_VERNEED)
            read_versions(image, entry->d_un.d_ptr, binary);
    }
}

static bool read_image(struct image *image, struct dg_binary *binary)
{
    ElfW(Ehdr) header;
    const unsigned char *ident = header.e_ident;

    if (pread(image->fd, &header, sizeof header, 0) != sizeof header ||
        memcmp(ident, ELFMAG, SELFMAG) != 0)
        return false;

    const unsigned machine =
        ident[EI_DATA] == OWN_ORDER ? header.e_machine : bswap_16(header.e_machine);
    binary->kind = machine << 16 | (unsigned)ident[EI_CLASS] << 8 | ident[EI_DATA];
    binary->arch = name_arch(machine, ident);
    if (ident[EI_CLASS] != OWN_CLASS || ident[EI_DATA] != OWN_ORDER)
        return true;

    const ssize_t size =
        pread(image->fd, image->segments, sizeof image->segments, (off_t)header.e_phoff);
    image->segment_count = DG_MIN((size_t)DG_MAX(size, 0) / sizeof(ElfW(Phdr)), header.e_phnum);
    for (size_t i = 0; i < image->segment_count; i++)
        if (image->segments[i].p_type == PT_DYNAMIC) {
            read_dynamic(image, &image->segments[i], binary);
            break;
        }
    return true;
}

bool dg_binary_read(struct dg_binary *binary, const char *path, struct dg_arena *arena)
{
    struct image image = {.fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK), .arena = arena};

    *binary = (struct dg_binary){0};
    if (image.fd < 0)
        return false;

    const bool is_binary = read_image(&image, binary);
    close(image.fd);
    return is_binary;
}

bool dg_binary_needs_more_than(const char *path, const char *release)
{
    struct dg_arena arena = {0};
    struct dg_binary binary;
    const bool needs_more = dg_binary_read(&binary, path, &arena) && binary.glibc &&
                            strverscmp(binary.glibc, release) > 0;

    dg_arena_free(&arena);
    return needs_more;
}

bool dg_binary_is_too_new(const char *path)
{
    char own[64];

    return confstr(_CS_GNU_LIBC_VERSION, own, sizeof own) > sizeof GLIBC_RELEASE &&
           dg_binary_needs_more_than(path, own + strlen(GLIBC_RELEASE));
}
