/* Stands in, by the linker's --wrap, for those functions of a static glibc that would load the
 * machine's shared libraries, and crash unless these are of its own release. */
#include <errno.h>
#include <iconv.h>
#include <netdb.h>
#include <nss.h>
#include <pwd.h>
#include <stdio.h>
#include <string.h>

#include "query.h"

void *__wrap_dlopen(const char *file, int flags);
iconv_t __wrap_iconv_open(const char *to, const char *from);
struct passwd *__wrap_getpwuid(uid_t user);
int __wrap_getaddrinfo(const char *host, const char *service, const struct addrinfo *hints,
                       struct addrinfo **found);
int __real_getaddrinfo(const char *host, const char *service, const struct addrinfo *hints,
                       struct addrinfo **found);

/* Only the ciphers ask, and they have libsodium to fall back on. */
void *__wrap_dlopen(const char *file, int flags)
{
    (void)file, (void)flags;
    return NULL;
}

iconv_t __wrap_iconv_open(const char *to, const char *from)
{
    (void)to, (void)from;
    errno = EINVAL;
    return (iconv_t)-1; /* NOLINT(performance-no-int-to-ptr): as POSIX has it */
}

static struct passwd *find_account(FILE *accounts, uid_t user)
{
    struct passwd *account = NULL;

    if (!accounts)
        return NULL;
    do
        account = fgetpwent(accounts);
    while (account && account->pw_uid != user);
    fclose(accounts);
    return account;
}

/* The machine's getent also knows the accounts of LDAP and the like. */
struct passwd *__wrap_getpwuid(uid_t user)
{
    struct passwd *account = find_account(fopen("/etc/passwd", "re"), user);
    char number[16];
    char line[4096];

    snprintf(number, sizeof number, "%u", user);
    if (!account && dg_query((const char *[]){"getent", "passwd", number, NULL}, line, sizeof line))
        account = find_account(fmemopen(line, strlen(line), "r"), user);
    return account;
}

/* These two sources are built in. */
__attribute__((constructor)) static void ignore_nsswitch(void)
{
    __nss_configure_lookup("hosts", "files dns");
}

/* The machine's getent also knows the names of mDNS and the like. Its first address is taken. */
int __wrap_getaddrinfo(const char *host, const char *service, const struct addrinfo *hints,
                       struct addrinfo **found)
{
    const int rc = __real_getaddrinfo(host, service, hints, found);
    char line[NI_MAXHOST];

    if (rc == 0 || !host || *host == '-' ||
        !dg_query((const char *[]){"getent", "ahosts", host, NULL}, line, sizeof line))
        return rc;
    line[strcspn(line, " \t\n")] = '\0';
    return __real_getaddrinfo(line, service, hints, found);
}
