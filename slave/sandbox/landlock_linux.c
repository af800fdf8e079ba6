#include "sandbox/landlock.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The kernel's interface is spelt out here, because the headers at hand may be years older than the
 * kernel that the slave runs on. */
enum {
    EXECUTE = 1 << 0,
    WRITE_FILE = 1 << 1,
    READ_FILE = 1 << 2,
    READ_DIR = 1 << 3,
    REMOVE_FILE = 1 << 5,
    MAKE_REGULAR = 1 << 8,
    REFER = 1 << 13,
    TRUNCATE = 1 << 14,
    DEVICE_IOCTL = 1 << 15,
    RESOLVE_UNIX = 1 << 16,
    FIRST_RIGHTS = REFER - 1,
    FILE_RIGHTS = EXECUTE | WRITE_FILE | READ_FILE | TRUNCATE | DEVICE_IOCTL | RESOLVE_UNIX,

    SCOPE_ABSTRACT_SOCKETS = 1 << 0,
    SCOPE_SIGNALS = 1 << 1,

    ASK_VERSION = 1,
    RULE_PATH_BENEATH = 1,
};

struct ruleset {
    uint64_t handled_files, handled_network, scoped;
};

struct __attribute__((packed)) path_rule {
    uint64_t allowed;
    int32_t fd;
};

static const uint64_t rights_of[] = {
    [DG_ACCESS_READ] = EXECUTE | READ_FILE | READ_DIR,
    [DG_ACCESS_WRITE] = UINT64_MAX,
    [DG_ACCESS_NAMED] = READ_FILE | WRITE_FILE | TRUNCATE | MAKE_REGULAR | REMOVE_FILE,
    [DG_ACCESS_LIST] = READ_DIR,
    [DG_ACCESS_LINK] = 0,
};

static uint64_t known_rights(unsigned version)
{
    return FIRST_RIGHTS | (version >= DG_LANDLOCK_REFER ? REFER : 0) |
           (version >= DG_LANDLOCK_TRUNCATE ? TRUNCATE : 0) |
           (version >= DG_LANDLOCK_DEVICE_IOCTL ? DEVICE_IOCTL : 0) |
           (version >= DG_LANDLOCK_SOCKET_PATHS ? RESOLVE_UNIX : 0);
}

unsigned dg_landlock_version(void)
{
    const long version = syscall(SYS_landlock_create_ruleset, NULL, 0L, (long)ASK_VERSION);

    return version < 0 ? 0 : (unsigned)version;
}

int dg_landlock_create(unsigned version, struct dg_error *error)
{
    const struct ruleset ruleset = {
        .handled_files = known_rights(version),
        .scoped = version >= DG_LANDLOCK_SCOPES ? SCOPE_ABSTRACT_SOCKETS | SCOPE_SIGNALS : 0,
    };
    const int fd = (int)syscall(SYS_landlock_create_ruleset, &ruleset, sizeof ruleset, 0L);

    return fd < 0 ? dg_error_errno(error, "cannot make a Landlock ruleset") : fd;
}

static int allow(int ruleset, uint64_t rights, const char *path, struct dg_error *error)
{
    struct path_rule rule = {rights, open(path, O_PATH | O_CLOEXEC)};
    struct stat status;
    int rc = 0;

    if (rule.fd < 0)
        return errno == ENOENT || errno == EACCES ? 0
                                                  : dg_error_errno(error, "cannot open %s", path);
    if (fstat(rule.fd, &status) == 0 && !S_ISDIR(status.st_mode))
        rule.allowed &= FILE_RIGHTS;
    if (syscall(SYS_landlock_add_rule, (long)ruleset, (long)RULE_PATH_BENEATH, &rule, 0L) < 0)
        rc = dg_error_errno(error, "cannot allow %s", path);
    close(rule.fd);
    return rc;
}

int dg_landlock_allow(int ruleset, unsigned version, const struct dg_permit *permits, size_t count,
                      struct dg_error *error)
{
    int rc = 0;

    for (size_t i = 0; i < count && rc == 0; i++) {
        const uint64_t rights = rights_of[permits[i].access] & known_rights(version);

        if (rights)
            rc = allow(ruleset, rights, permits[i].path, error);
    }
    return rc;
}

int dg_landlock_enter(int ruleset)
{
    return syscall(SYS_landlock_restrict_self, (long)ruleset, 0L) < 0 ? -errno : 0;
}
