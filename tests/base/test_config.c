#include "scratch.h"

#include <errno.h>

#include "base/config.h"
#include "base/file.h"
#include "base/tree.h"

struct program {
    struct dg_config config;
    struct dg_error error;
    const char *name, *state;
    unsigned slots;
    bool dedicated;
    char labels[64];
};

static int add_label(void *labels, const char *value, struct dg_error *error)
{
    (void)error;
    snprintf((char *)labels + strlen(labels), 16, "%s;", value);
    return 0;
}

static void put(const char *path, const char *text)
{
    assert_int_equal(dg_folder_make_parents(path, 0700, NULL), 0);
    assert_int_equal(dg_file_replace(path, text, strlen(text), 0600, NULL), 0);
}

static int start(struct program *program, char **words)
{
    const struct dg_option table[] = {
        dg_config_option(&program->config),
        {"--name", .value = "NAME", .text = &program->name},
        {"--state", .value = "DIR", .text = &program->state, .is_path = true},
        {"--slots", "--cores", "N", .number = &program->slots, .limit = 9},
        {"--is-dedicated", .flag = &program->dedicated},
        {"--label", .value = "WORD", .parse = add_label, .context = program->labels,
         .repeats = true},
        {0},
    };
    const struct dg_usage usage = {"test", "", "", table, .choices = &program->config.choices};

    dg_config_free(&program->config);
    *program = (struct program){.config = {.role = "slave"}};
    assert_int_equal(dg_options_parse(&usage, words), DG_OPTIONS_GO_ON);
    return dg_config_load(&program->config, &usage, &program->error);
}

static int load(struct program *program, const char *text)
{
    put("in/file", text);
    return start(program, (char *[]){"--config", "in/file", NULL});
}

static void it_reads_the_same_however_it_is_saved(void **state)
{
    static const char *const texts[] = {
        "version = 1\nname = a #b\nslots = 4\nis-dedicated = yes\nlabel = x\nlabel = y#\nstate = "
        "s\n",
        "\xef\xbb\xbf[ Slave ]\r\n\r\n; lab\r\n  NAME=\"a\" # b\r\nSlots:4\r\nIs_Dedicated\r\n"
        "label: 'x'\r\nlabel = y#\r\nstate=s",
        "--name a\r--cores\t4\r--is-dedicated=TRUE\rlabel\xc2\xa0=\xc2\xa0\u201cx\u201d\rlabel y#\r"
        "slots = 4\rstate s \r",
    };
    struct program program = {0};
    uint64_t digest = 0;

    (void)state;
    for (size_t i = 0; i < DG_LENGTH(texts); i++) {
        assert_int_equal(load(&program, texts[i]), 0);
        assert_string_equal(program.name, "a");
        assert_string_equal(program.state, "in/s");
        assert_string_equal(program.labels, "x;y#;");
        assert_int_equal(program.slots, 4);
        assert_true(program.dedicated);
        assert_true(i == 0 || digest == program.config.choices.digest);
        digest = program.config.choices.digest;
    }
    assert_int_equal(load(&program, "name :7411"), 0);
    assert_string_equal(program.name, ":7411");
    assert_int_equal(load(&program, "name = \"a\" = 'b #c' # d"), 0);
    assert_string_equal(program.name, "\"a\" = 'b #c'");
    assert_int_equal(load(&program, ""), 0);
    dg_config_free(&program.config);
}

static void errors_name_the_line_and_the_remedy(void **state)
{
    static const char *const cases[][2] = {
        {"\r\n\r\nslotz = 1",
         "in/file, line 3: there is no setting \"slotz\"; did you mean slots?"},
        {"slots = 10", "line 1: --slots \"10\": give a whole number from 1 to 9"},
        {"slots = 1\ncores = 2", "line 2: line 1 sets cores too: keep one"},
        {"name =", "write \"name = NAME\""},
        {"name = \"a", "add a \""},
        {"is-dedicated = maybe", "must be yes or no"},
        {"version = 2\nfuture = 1", "line 1: version 2 of this format is for a newer deskgrid"},
        {"[master]", "for the slave alone"},
        {"config = other", "for the command line only"},
        {"{\"slots\": 1}", "write \"key = value\""},
    };
    struct program program = {0};

    (void)state;
    for (size_t i = 0; i < DG_LENGTH(cases); i++) {
        assert_int_equal(load(&program, cases[i][0]), -EINVAL);
        if (!strstr(program.error.text, cases[i][1]))
            fail_msg("%s", program.error.text);
    }
    assert_int_equal(start(&program, (char *[]){"--config", "absent", NULL}), -EINVAL);
    dg_config_free(&program.config);
}

static void the_command_line_wins(void **state)
{
    struct program program = {0};

    (void)state;
    put("file", "name = a\nslots = 4\nis-dedicated\nlabel = x");
    assert_int_equal(start(&program, (char *[]){"--slots=2", "--config=file", "--no-is-dedicated",
                                                "--label=z", NULL}),
                     0);
    assert_string_equal(program.name, "a");
    assert_int_equal(program.slots, 2);
    assert_false(program.dedicated);
    assert_string_equal(program.labels, "z;");
    dg_config_free(&program.config);
}

static void a_default_file_is_read_unless_the_environment_points_away(void **state)
{
    struct program program = {0};

    put("deskgrid/slave.conf", "slots = 3");
    setenv("XDG_CONFIG_HOME", *state, 1);
    unsetenv("DESKGRID_CONFIG_DIR");
    assert_int_equal(start(&program, (char *[]){NULL}), 0);
    assert_int_equal(program.slots, 3);
    setenv("DESKGRID_CONFIG_DIR", "elsewhere", 1);
    assert_int_equal(start(&program, (char *[]){NULL}), 0);
    assert_null(program.config.path);
    dg_config_free(&program.config);
}

static void setting_a_key_keeps_the_other_lines(void **state)
{
    struct dg_buffer text = {0};
    char value[16];

    (void)state;
    put("file", "# mine\r\nName: a\r\nslots 2");
    assert_int_equal(dg_config_set("file", "name", "a", NULL), 0);
    assert_int_equal(dg_config_set("file", "name", "b \"#\"", NULL), 1);
    assert_int_equal(dg_config_set("file", "name", "b\nslots = 1", NULL), -EINVAL);
    assert_int_equal(dg_config_get("file", "name", value, sizeof value, NULL), 1);
    assert_string_equal(value, "b \"#\"");
    assert_int_equal(dg_config_set("new", "version", "1", NULL), 1);
    assert_int_equal(dg_file_read("file", 100, &text, NULL), 0);
    assert_int_equal(dg_file_read("new", 100, &text, NULL), 0);
    assert_string_equal(text.data, "# mine\nslots 2\nname = 'b \"#\"'\nversion = 1\n");
    dg_buffer_free(&text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(it_reads_the_same_however_it_is_saved),
        scratch_test(errors_name_the_line_and_the_remedy),
        scratch_test(the_command_line_wins),
        scratch_test(a_default_file_is_read_unless_the_environment_points_away),
        scratch_test(setting_a_key_keeps_the_other_lines),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
