#include "owner/input.h"

#include <fcntl.h>
#include <linux/input.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/tree.h"
#include "machine/kernel_files.h"

/* What the drivers of built-in keyboards and touchpads call their interrupts. */
static const char *const interrupt_names[] = {"i8042", "i2c_hid", "keyboard", "mouse", "ELAN",
                                              "SYNA",  "ALPS",    "DELL",     "MSFT",  "PIXA"};

struct search {
    struct dg_input_sources *sources;
    const char *root;
};

/* The file holds a number, or one for each processor with commas between. False if it has gone. */
static bool read_count(int fd, uint64_t *count)
{
    char text[4096];
    const ssize_t size = pread(fd, text, sizeof text - 1, 0);
    char *at = text;

    if (size <= 0)
        return false;
    text[size] = '\0';
    *count = 0;
    do
        *count += strtoull(at, &at, 10);
    while (*at++ == ',');
    return true;
}

static void add(struct dg_input_sources *sources, const char *path, bool is_counter)
{
    if (sources->count == DG_INPUT_SOURCE_LIMIT)
        return;

    struct dg_input_source source = {open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC), is_counter, 0};
    if (source.fd < 0)
        return;
    if (is_counter)
        read_count(source.fd, &source.count);
    sources->items[sources->count++] = source;
}

static void consider_interrupt(void *context, const char *path, const char *name)
{
    struct search *search = context;
    char counter[PATH_MAX];
    char actions[256];

    (void)name;
    if (!dg_kernel_read(actions, sizeof actions, "%s/actions", path) ||
        dg_path_join(counter, path, "per_cpu_count", NULL) < 0)
        return;
    for (size_t i = 0; i < DG_LENGTH(interrupt_names); i++) {
        if (strstr(actions, interrupt_names[i])) {
            add(search->sources, counter, true);
            return;
        }
    }
}

/* A USB controller's interrupt is shared with disks, but each device counts its own transfers, and
 * a keyboard or mouse makes one only when it has something to report. */
static void consider_usb_interface(void *context, const char *path, const char *name)
{
    struct search *search = context;
    const char *colon = strchr(name, ':');
    char counter[PATH_MAX];
    char class[8];
    char protocol[8];

    if (!colon || !dg_kernel_read(class, sizeof class, "%s/bInterfaceClass", path) ||
        strcmp(class, "03\n") != 0 ||
        !dg_kernel_read(protocol, sizeof protocol, "%s/bInterfaceProtocol", path) ||
        (strcmp(protocol, "01\n") != 0 && strcmp(protocol, "02\n") != 0))
        return;
    snprintf(counter, sizeof counter, "%.*s/urbnum", (int)(strlen(path) - strlen(colon)), path);
    add(search->sources, counter, true);
}

/* These can be opened only by members of the group "input". */
static void consider_event_device(void *context, const char *path, const char *name)
{
    struct search *search = context;
    char text[32];

    if (strncmp(name, "event", strlen("event")) != 0 ||
        !dg_kernel_read(text, sizeof text, "%s/sys/class/input/%s/device/capabilities/ev",
                        search->root, name))
        return;

    /* Not a lid switch or an accelerometer. */
    const unsigned long kinds = strtoul(text, NULL, 16);
    if (kinds & 1 << EV_KEY && kinds & (1 << EV_REP | 1 << EV_REL | 1 << EV_ABS))
        add(search->sources, path, false);
}

void dg_input_sources_find(struct dg_input_sources *sources, const char *root)
{
    struct search search = {sources, root};

    dg_input_sources_close(sources);
    dg_folder_each(root, "/dev/input", consider_event_device, &search);
    dg_folder_each(root, "/sys/kernel/irq", consider_interrupt, &search);
    dg_folder_each(root, "/sys/bus/usb/devices", consider_usb_interface, &search);
}

static bool was_used(struct dg_input_source *source)
{
    const uint64_t before = source->count;
    struct input_event events[64];
    bool has_events = false;

    if (source->is_counter)
        return read_count(source->fd, &source->count) && source->count != before;
    while (read(source->fd, events, sizeof events) > 0)
        has_events = true;
    explicit_bzero(events, sizeof events);
    return has_events;
}

bool dg_input_sources_were_used(struct dg_input_sources *sources)
{
    bool is_used = false;

    for (size_t i = 0; i < sources->count; i++)
        is_used |= was_used(&sources->items[i]);
    return is_used;
}

void dg_input_sources_close(struct dg_input_sources *sources)
{
    while (sources->count > 0)
        close(sources->items[--sources->count].fd);
}
