#include "sandbox/filter.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/netlink.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include "sandbox/priority.h"

#define FORBID SCMP_ACT_ERRNO(EPERM)
/* For calls that libraries do without where the kernel lacks them. */
#define HIDE SCMP_ACT_ERRNO(ENOSYS)

/* The kernel ignores the upper half of an int, so the filter must too. */
#define HAS(argument, mask, value) SCMP_CMP(argument, SCMP_CMP_MASKED_EQ, mask, value)
#define IS(argument, value) HAS(argument, UINT32_MAX, value)
#define IS_NOT(argument, value) SCMP_CMP(argument, SCMP_CMP_NE, value, 0)

#define RULE(filter, action, call, ...)                                       \
    add(filter, action, SCMP_SYS(call), (struct scmp_arg_cmp[]){__VA_ARGS__}, \
        DG_LENGTH(((struct scmp_arg_cmp[]){__VA_ARGS__})))

enum {
    SOCKET_TYPE_MASK = 0xf,
};

struct filter {
    scmp_filter_ctx rules;
    int rc; /* the first failure */
};

/* The owner's secrets, and large parts of the kernel that computing has no use for. */
static const int forbidden[] = {
    SCMP_SYS(add_key), SCMP_SYS(keyctl),      SCMP_SYS(request_key),     SCMP_SYS(bpf),
    SCMP_SYS(syslog),  SCMP_SYS(userfaultfd), SCMP_SYS(perf_event_open),
};

/* Their arguments are in memory, where a filter cannot look. */
static const int hidden[] = {SCMP_SYS(clone3), SCMP_SYS(io_uring_setup)};

static const int system_v_calls[] = {
    SCMP_SYS(shmget),     SCMP_SYS(shmat),  SCMP_SYS(shmctl), SCMP_SYS(semget),
    SCMP_SYS(semop),      SCMP_SYS(semctl), SCMP_SYS(msgget), SCMP_SYS(msgsnd),
    SCMP_SYS(semtimedop), SCMP_SYS(msgrcv), SCMP_SYS(msgctl), SCMP_SYS(mq_open),
    SCMP_SYS(mq_unlink),
};

static const int tracing_calls[] = {SCMP_SYS(ptrace), SCMP_SYS(process_vm_readv),
                                    SCMP_SYS(process_vm_writev), SCMP_SYS(pidfd_getfd)};

/* The first argument of these is the process that they act on. */
static const int signalling_calls[] = {SCMP_SYS(kill), SCMP_SYS(tkill), SCMP_SYS(tgkill),
                                       SCMP_SYS(rt_sigqueueinfo), SCMP_SYS(rt_tgsigqueueinfo)};
static const int scheduling_calls[] = {SCMP_SYS(sched_setparam), SCMP_SYS(sched_setscheduler),
                                       SCMP_SYS(sched_setattr)};

static void add(struct filter *filter, uint32_t action, int call, const struct scmp_arg_cmp *tests,
                size_t count)
{
    if (filter->rc == 0)
        filter->rc = seccomp_rule_add_array(filter->rules, action, call, (unsigned)count, tests);
}

static void add_each(struct filter *filter, uint32_t action, const int *calls, size_t count)
{
    for (size_t i = 0; i < count; i++)
        add(filter, action, calls[i], NULL, 0);
}

static void guard_kernel(struct filter *filter, unsigned long pass)
{
    add_each(filter, FORBID, forbidden, DG_LENGTH(forbidden));
    add_each(filter, HIDE, hidden, DG_LENGTH(hidden));
    RULE(filter, FORBID, unshare, HAS(0, CLONE_NEWUSER, CLONE_NEWUSER));
    RULE(filter, FORBID, clone, HAS(0, CLONE_NEWUSER, CLONE_NEWUSER));
    RULE(filter, FORBID, ioctl, IS(1, TIOCSTI));
    RULE(filter, FORBID, ioctl, IS(1, TIOCLINUX));
    RULE(filter, FORBID, setrlimit, IS(0, RLIMIT_LOCKS));
    RULE(filter, FORBID, prlimit64, IS(0, 0), IS(1, RLIMIT_LOCKS), IS_NOT(2, 0), IS_NOT(4, pass));
}

static void guard_processes(struct filter *filter, const struct dg_policy *policy)
{
    const uint32_t ask = policy->has_doorman ? SCMP_ACT_NOTIFY : FORBID;

    RULE(filter, ask, prlimit64, IS_NOT(0, 0), IS_NOT(2, 0));
    RULE(filter, ask, setpriority, IS(0, PRIO_PROCESS), IS_NOT(1, 0));
    RULE(filter, FORBID, setpriority, IS(0, PRIO_PGRP));
    RULE(filter, FORBID, setpriority, IS(0, PRIO_USER));
    for (size_t i = 0; i < DG_LENGTH(scheduling_calls); i++)
        add(filter, ask, scheduling_calls[i], &IS_NOT(0, 0), 1);
    if (!policy->landlock)
        add_each(filter, FORBID, tracing_calls, DG_LENGTH(tracing_calls));

    /* Threads use what follows on themselves, so it stays open where nobody can judge it. */
    if (!policy->has_doorman)
        return;
    RULE(filter, ask, sched_setaffinity, IS_NOT(0, 0));
    if (policy->landlock >= DG_LANDLOCK_SCOPES)
        return;
    add_each(filter, ask, signalling_calls, DG_LENGTH(signalling_calls));
    add(filter, HIDE, SCMP_SYS(pidfd_send_signal), NULL, 0);
    /* These have the kernel send SIGIO. */
    RULE(filter, FORBID, fcntl, IS(1, F_SETOWN));
    RULE(filter, FORBID, fcntl, IS(1, F_SETOWN_EX));
    RULE(filter, FORBID, ioctl, IS(1, FIOSETOWN));
    RULE(filter, FORBID, ioctl, IS(1, SIOCSPGRP));
}

static void guard_disk_priority(struct filter *filter, const struct dg_policy *policy)
{
    RULE(filter, FORBID, ioprio_set, IS_NOT(0, DG_IO_OF_PROCESS));
    RULE(filter, FORBID, ioprio_set, IS_NOT(1, 0));
    for (unsigned class = 0; !policy->is_dedicated && class < DG_IO_IDLE_CLASS; class ++)
        RULE(filter, FORBID, ioprio_set,
             HAS(2, 7 << DG_IO_CLASS_SHIFT, class << DG_IO_CLASS_SHIFT));
}

static void guard_sockets(struct filter *filter, const struct dg_policy *policy)
{
    const uint32_t unsupported = SCMP_ACT_ERRNO(EAFNOSUPPORT);

    /* The internet's, and netlink, from which programs learn the machine's addresses. */
    for (unsigned family = AF_UNIX + 1; family < AF_NETLINK; family++)
        if (family != AF_INET && family != AF_INET6)
            RULE(filter, unsupported, socket, SCMP_A0(SCMP_CMP_EQ, family, 0));
    RULE(filter, unsupported, socket, SCMP_A0(SCMP_CMP_GT, AF_NETLINK, 0));
    RULE(filter, unsupported, socket, SCMP_A0(SCMP_CMP_EQ, AF_NETLINK, 0),
         IS_NOT(2, NETLINK_ROUTE));
    if (!dg_policy_bans_unix_sockets(policy))
        return;
    RULE(filter, FORBID, socket, SCMP_A0(SCMP_CMP_EQ, AF_UNIX, 0));
    /* Unlike a stream, a datagram can be sent past the other end of its pair. */
    RULE(filter, FORBID, socketpair, HAS(1, SOCKET_TYPE_MASK, SOCK_DGRAM));
    RULE(filter, FORBID, socketpair, HAS(1, SOCKET_TYPE_MASK, SOCK_RAW));
}

/* The ways to empty a file without opening it for writing. */
static void guard_truncation(struct filter *filter)
{
    static const unsigned unwritable_modes[] = {O_RDONLY, O_ACCMODE};

    add(filter, FORBID, SCMP_SYS(truncate), NULL, 0);
    add(filter, HIDE, SCMP_SYS(openat2), NULL, 0);
    for (size_t i = 0; i < DG_LENGTH(unwritable_modes); i++) {
        RULE(filter, FORBID, open, HAS(1, O_ACCMODE | O_TRUNC, unwritable_modes[i] | O_TRUNC));
        RULE(filter, FORBID, openat, HAS(2, O_ACCMODE | O_TRUNC, unwritable_modes[i] | O_TRUNC));
    }
}

int dg_filter_install(const struct dg_policy *policy, unsigned long pass, int *door_fd,
                      struct dg_error *error)
{
    struct filter filter = {.rules = seccomp_init(SCMP_ACT_ALLOW)};

    if (!filter.rules)
        return dg_error_no_memory(error);
    seccomp_attr_set(filter.rules, SCMP_FLTATR_API_SYSRAWRC, 1);
    seccomp_attr_set(filter.rules, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_KILL_PROCESS);
    /* Or kernels before 5.16 would turn off speculation, and slow all work down. */
    seccomp_attr_set(filter.rules, SCMP_FLTATR_CTL_SSB, 1);

    guard_kernel(&filter, pass);
    guard_processes(&filter, policy);
    guard_disk_priority(&filter, policy);
    guard_sockets(&filter, policy);
    if (!policy->has_views)
        add_each(&filter, FORBID, system_v_calls, DG_LENGTH(system_v_calls));
    if (!policy->has_views && policy->landlock && policy->landlock < DG_LANDLOCK_TRUNCATE)
        guard_truncation(&filter);

    if (filter.rc == 0)
        filter.rc = seccomp_load(filter.rules);
    if (filter.rc == 0 && policy->has_doorman)
        *door_fd = seccomp_notify_fd(filter.rules);
    seccomp_release(filter.rules);
    errno = -filter.rc;
    return filter.rc < 0 ? dg_error_errno(error, "cannot install a seccomp filter") : 0;
}
