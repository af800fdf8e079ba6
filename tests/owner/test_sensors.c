#include <fcntl.h>
#include <sys/stat.h>

#include "machine/ticks.h"
#include "mock_tree.h"
#include "owner/control.h"
#include "owner/lookout.h"
#include "owner/sensors.h"

#define DATE 1700000000
#define SEAT_SESSION "# This is private data.\nSEAT=seat0\nACTIVE=1\n"

struct watch {
    struct dg_loop loop;
    struct dg_presence presence;
    struct dg_lookout lookout;
};

static void stop(void *loop)
{
    dg_loop_stop(loop);
}

static void open_watch(struct watch *watch)
{
    *watch = (struct watch){.lookout = {.presence = &watch->presence,
                                        .root = ".",
                                        .idle_after_ns = 300 * DG_SECOND,
                                        .news = stop,
                                        .context = &watch->loop}};
    dg_loop_init(&watch->loop);
    dg_lookout_open(&watch->lookout, &watch->loop);
}

static void close_watch(struct watch *watch)
{
    dg_lookout_close(&watch->lookout);
    dg_loop_free(&watch->loop);
}

static enum dg_sign look_with_date(struct watch *watch, unsigned second, time_t date)
{
    dg_lookout_look(&watch->lookout, second * DG_SECOND, date, true);
    if (watch->lookout.desktop.pid)
        assert_int_equal(dg_loop_run(&watch->loop), 0);
    return dg_presence_sign(&watch->presence, second * DG_SECOND);
}

static enum dg_sign look(struct watch *watch, unsigned second)
{
    return look_with_date(watch, second, DATE + second);
}

static void type_in(const char *terminal, time_t date)
{
    put(terminal, "");
    assert_int_equal(utimensat(AT_FDCWD, terminal, (struct timespec[]){{date, 0}, {date, 0}}, 0),
                     0);
}

static void typing_keeps_the_owner_there_for_a_while(void **state)
{
    struct watch watch;

    (void)state;
    open_watch(&watch);
    type_in("dev/pts/ptmx", DATE);
    type_in("dev/pts/7", DATE + 9999); /* from before the clock was set back */
    type_in("dev/pts/3", DATE - 200);
    assert_int_equal(look(&watch, 1), DG_SIGN_TERMINAL);
    assert_non_null(strstr(watch.presence.signs[DG_SIGN_TERMINAL].text, "pts/3"));
    assert_int_equal(look(&watch, 99), DG_SIGN_TERMINAL);
    assert_int_equal(look(&watch, 100), DG_SIGN_NONE);

    type_in("dev/tty2", DATE + 200);
    assert_int_equal(look(&watch, 200), DG_SIGN_TERMINAL);
    assert_int_equal(look_with_date(&watch, 201, DATE + 5000), DG_SIGN_TERMINAL);

    watch.lookout.ignored = 1 << DG_SIGN_TERMINAL;
    type_in("dev/tty2", DATE + 600);
    assert_int_equal(look(&watch, 600), DG_SIGN_NONE);
    close_watch(&watch);
}

static void keyboards_and_mice_count_but_other_devices_do_not(void **state)
{
    struct watch watch;

    (void)state;
    put("sys/kernel/irq/1/actions", "i8042\n");
    put("sys/kernel/irq/1/per_cpu_count", "9,0\n");
    put("sys/kernel/irq/30/actions", "xhci_hcd\n");
    put("sys/bus/usb/devices/1-2:1.0/bInterfaceClass", "03\n");
    put("sys/bus/usb/devices/1-2:1.0/bInterfaceProtocol", "02\n");
    put("sys/bus/usb/devices/1-2/urbnum", "40\n");
    put("sys/bus/usb/devices/1-3:1.0/bInterfaceClass", "03\n"); /* a UPS */
    put("sys/bus/usb/devices/1-3:1.0/bInterfaceProtocol", "00\n");
    put("sys/bus/usb/devices/1-3/urbnum", "40\n");
    put("sys/class/input/event0/device/capabilities/ev", "120013\n");
    put("sys/class/input/event1/device/capabilities/ev", "9\n"); /* an accelerometer */
    put("dev/input/event0", "");
    put("dev/input/event1", "");
    open_watch(&watch);
    assert_int_equal(look(&watch, 1), DG_SIGN_NONE);
    assert_int_equal(watch.lookout.input.count, 3);

    put("sys/kernel/irq/1/per_cpu_count", "9,2\n");
    assert_int_equal(look(&watch, 2), DG_SIGN_INPUT);
    assert_int_equal(look(&watch, 302), DG_SIGN_NONE);
    put("sys/bus/usb/devices/1-2/urbnum", "41\n");
    assert_int_equal(look(&watch, 303), DG_SIGN_INPUT);
    assert_int_equal(look(&watch, 603), DG_SIGN_NONE);
    put("dev/input/event0", "an event");
    assert_int_equal(look(&watch, 604), DG_SIGN_INPUT);
    close_watch(&watch);
}

static void only_the_machines_own_battery_counts(void **state)
{
    (void)state;
    put("sys/class/power_supply/hid/type", "Battery\n");
    put("sys/class/power_supply/hid/scope", "Device\n");
    put("sys/class/power_supply/hid/status", "Discharging\n");
    assert_false(dg_sense_battery("."));
    put("sys/class/power_supply/BAT0/type", "Battery\n");
    put("sys/class/power_supply/BAT0/status", "Discharging\n");
    put("sys/class/power_supply/AC/type", "Mains\n");
    put("sys/class/power_supply/AC/online", "0\n");
    assert_true(dg_sense_battery("."));
    put("sys/class/power_supply/AC/online", "1\n");
    assert_false(dg_sense_battery("."));
}

static void logind_is_asked_about_the_desktop_in_the_foreground(void **state)
{
    char *environment[] = {"PATH=.:/usr/bin:/bin", NULL};
    struct watch watch;

    (void)state;
    put("loginctl", "#!/bin/sh\nfor id; do :; done; cat \"answer-$id\"\n");
    assert_int_equal(chmod("loginctl", 0700), 0);
    open_watch(&watch);
    watch.lookout.desktop.environment = environment;
    put("run/systemd/sessions/c1", SEAT_SESSION "TYPE=wayland\nCLASS=greeter\n");
    assert_int_equal(look(&watch, 1), DG_SIGN_NONE);

    put("run/systemd/sessions/2", SEAT_SESSION "TYPE=wayland\nCLASS=user\nREALTIME=5000000\n");
    put("answer-2", "IdleHint=no\nIdleSinceHint=17\nLockedHint=no\n");
    assert_int_equal(look(&watch, 2), DG_SIGN_DESKTOP);
    put("answer-2", "IdleHint=yes\nIdleSinceHint=18\nLockedHint=no\n");
    assert_int_equal(look(&watch, 3), DG_SIGN_NONE);

    put("run/systemd/sessions/3", SEAT_SESSION "TYPE=tty\nCLASS=user\nREALTIME=1700000004000000\n");
    assert_int_equal(look(&watch, 4), DG_SIGN_DESKTOP);
    assert_int_equal(look(&watch, 304), DG_SIGN_NONE);
    close_watch(&watch);
}

static void a_desktop_that_never_reports_is_left_to_the_input_devices(void **state)
{
    (void)state;
    assert_true(dg_desktop_is_in_use("IdleHint=no\nIdleSinceHint=0\n", false));
    assert_false(dg_desktop_is_in_use("IdleHint=no\nIdleSinceHint=0\n", true));
    assert_false(dg_desktop_is_in_use("IdleHint=no\nIdleSinceHint=0\nLockedHint=yes\n", false));
}

static void load_is_a_sign_that_soon_passes(void **state)
{
    struct watch watch;

    (void)state;
    open_watch(&watch);
    put("proc/stat", "cpu  100 20 3 5000 70 80 90 0 0 0\n");
    assert_int_equal(dg_ticks_of_machine(".").of_programs, 123);
    assert_int_equal(look(&watch, 1), DG_SIGN_NONE);
    put("proc/stat", "cpu  10000000 20 3 5000\n");
    assert_int_equal(look(&watch, 2), DG_SIGN_NONE);
    put("proc/stat", "cpu  20000000 20 3 5000\n");
    assert_int_equal(look(&watch, 3), DG_SIGN_LOAD);
    assert_int_equal(look(&watch, 8), DG_SIGN_NONE);
    close_watch(&watch);
}

static void a_damaged_pause_is_still_a_pause(void **state)
{
    (void)state;
    assert_int_equal(dg_pause_read("."), 0);
    assert_int_equal(dg_pause_write(".", DATE, NULL), 0);
    assert_int_equal(dg_pause_read("."), DATE);
    put("paused", "");
    assert_int_equal(dg_pause_read("."), DG_PAUSED_FOR_GOOD);
    assert_int_equal(dg_pause_write(".", 0, NULL), 0);
    assert_int_equal(dg_pause_read("."), 0);
}

static void slaves_are_found_by_the_lock_that_they_hold(void **state)
{
    struct dg_arena arena = {0};

    (void)state;
    put("proc/5000001/comm", "deskgrid-slave\n");
    put("proc/5000001/fd/0", "");
    put("proc/5000002/comm", "deskgrid-master\n");
    put("proc/5000002/fd/0", "");
    assert_int_equal(symlink("/srv/a slave/lock", "proc/5000001/fd/4"), 0);
    assert_int_equal(symlink("/srv/master/lock", "proc/5000002/fd/4"), 0);

    const struct dg_texts found = dg_control_find("proc", &arena);
    assert_int_equal(found.count, 1);
    assert_string_equal(found.items[0], "/srv/a slave");

    put("proc/5000001/comm", "deskgrid-slave-\n"); /* the static one, as the kernel cuts it short */
    assert_int_equal(dg_control_find("proc", &arena).count, 1);
    dg_arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(typing_keeps_the_owner_there_for_a_while),
        scratch_test(keyboards_and_mice_count_but_other_devices_do_not),
        scratch_test(only_the_machines_own_battery_counts),
        scratch_test(logind_is_asked_about_the_desktop_in_the_foreground),
        cmocka_unit_test(a_desktop_that_never_reports_is_left_to_the_input_devices),
        scratch_test(load_is_a_sign_that_soon_passes),
        scratch_test(a_damaged_pause_is_still_a_pause),
        scratch_test(slaves_are_found_by_the_lock_that_they_hold),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
