#include "order/job_file.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

#include "base/base64.h"
#include "base/prose.h"
#include "base/tree.h"
#include "order/job_file_needs.h"
#include "order/settings.h"
#include "postoffice/xml_reader.h"
#include "protocol/message.h"

const struct dg_job_element dg_job_elements[] = {
    {.name = "job"},
    {"command", "job", .repeats = true},
    {"arg", "command", .repeats = true, .has_text = true},
    {.name = "array", .parent = "job"},
    {.name = "mpi", .parent = "job"},
    {.name = "needs", .parent = "job"},
    {"software", "needs", .repeats = true, .has_text = true},
    {"label", "needs", .repeats = true, .has_text = true},
    {"rank", "needs", .repeats = true},
    {"link", "needs", .repeats = true},
    {"after", "job", .repeats = true},
    {"env", "job", .repeats = true, .has_text = true},
    {"input", "job", .repeats = true, .has_text = true},
    {"output", "job", .repeats = true, .has_text = true},
    {0},
};

static bool is_same(const char *one, const char *other)
{
    return one && other && strcmp(one, other) == 0;
}

struct dg_form dg_job_element_form(const struct dg_job_element *element)
{
    struct dg_form form = {.has_text = element->has_text};

    if (is_same(element->name, "command"))
        form = (struct dg_form){.attributes = {"program", "library", "os", "arch"}};
    if (is_same(element->name, "rank"))
        form = (struct dg_form){.attributes = {"number", "speed"}};
    if (is_same(element->name, "link"))
        form = (struct dg_form){.attributes = {"from", "to", "bandwidth"}};
    if (element->has_text)
        dg_form_allow(form.attributes, "encoding");
    for (const struct dg_setting *setting = dg_settings; setting->option; setting++)
        if (is_same(setting->element, element->name) && setting->attribute)
            dg_form_allow(form.attributes, setting->attribute);
    for (const struct dg_job_element *child = dg_job_elements; child->name; child++)
        if (is_same(child->parent, element->name))
            dg_form_allow(form.children, child->name);
    return form;
}

/* NULL when memory runs out. */
static char *trimmed(struct dg_order *order, const char *text)
{
    size_t size = strlen(text += strspn(text, " \t\r\n"));

    while (size > 0 && isspace((unsigned char)text[size - 1]))
        size--;
    return dg_arena_printf(&order->bundle.arena, "%.*s", (int)size, text);
}

/* An argument is exact, and so is a variable unless it is indented. Other texts are trimmed. */
static int read_text(struct dg_order *order, const struct dg_xml *element, const char **out,
                     struct dg_error *error)
{
    const char *encoding = dg_xml_attribute(element, "encoding");
    const char *text = dg_xml_text(element);
    const bool is_exact = is_same(dg_xml_name(element), "arg") ||
                          (is_same(dg_xml_name(element), "env") && !isspace((unsigned char)*text));
    char *own = is_exact ? dg_arena_text(&order->bundle.arena, text) : trimmed(order, text);
    size_t size;

    if (!(*out = own))
        return dg_error_no_memory(error);
    if (!encoding)
        return 0;
    if (!is_same(encoding, "base64"))
        return dg_error_set(error, -EINVAL, "the only encoding is base64");
    if (!dg_base64_decode(own, &size))
        return dg_error_set(error, -EINVAL, "the text of <%s> is not base64", dg_xml_name(element));
    if (strlen(own) < size)
        return dg_error_set(error, -EINVAL, "<%s> cannot hold a NUL byte", dg_xml_name(element));
    return 0;
}

static int take_setting(struct dg_order *order, const struct dg_setting *setting,
                        const struct dg_xml *element, struct dg_error *error)
{
    const char *value = setting->attribute ? dg_xml_attribute(element, setting->attribute) : NULL;
    int rc = setting->attribute ? 0 : read_text(order, element, &value, error);

    if (rc < 0 || !value)
        return rc;
    if (setting->attribute && !(value = trimmed(order, value)))
        return dg_error_no_memory(error);
    if ((rc = dg_setting_apply(setting, order, value, error)) == 0)
        return 0;
    if (setting->attribute)
        return dg_error_wrap(error, rc, "<%s %s=\"%.60s\">", setting->element, setting->attribute,
                             value);
    return dg_error_wrap(error, rc, "<%s>", setting->element);
}

static int take_argument(struct dg_order *order, const struct dg_xml *element,
                         struct dg_error *error)
{
    struct dg_variants *variants = &order->spec.variants;
    struct dg_texts *arguments = &variants->items[variants->count - 1].command.arguments;
    const char **argument = DG_ADD_ITEM(arguments, &order->bundle.arena);

    return argument ? read_text(order, element, argument, error) : dg_error_no_memory(error);
}

static const char *platform_of(struct dg_order *order, const struct dg_xml *command,
                               const char *attribute)
{
    const char *text = dg_xml_attribute(command, attribute);

    text = text ? trimmed(order, text) : NULL;
    return text && *text ? dg_platform_name(&order->bundle.arena, text) : NULL;
}

/* Each <command> is a variant for now. */
static int take_command(struct dg_order *order, const struct dg_xml *element,
                        struct dg_error *error)
{
    struct dg_arena *arena = &order->bundle.arena;
    const char *program = dg_xml_attribute(element, "program");
    const char *library = dg_xml_attribute(element, "library");
    struct dg_variant variant = {
        .os = platform_of(order, element, "os"),
        .arch = platform_of(order, element, "arch"),
        .command = {.library = order->spec.command.library},
    };

    if (!program || !*program)
        return dg_error_set(error, -EINVAL, "<command> needs a program=\"...\"");
    if (library && dg_parse_flag(library, &variant.command.library, error) < 0)
        return dg_error_wrap(error, -EINVAL, "<command library=\"%.60s\">", library);
    variant.command.program = dg_arena_text(arena, program);

    struct dg_variant *item = DG_ADD_ITEM(&order->spec.variants, arena);
    if (!item || arena->failed)
        return dg_error_no_memory(error);
    *item = variant;
    return dg_order_add_source(order, &order->programs, variant.command.program, error);
}

static int take_content(struct dg_order *order, const struct dg_xml *element,
                        struct dg_error *error)
{
    const char *name = dg_xml_name(element);
    int rc = 0;

    if (is_same(name, "command"))
        return take_command(order, element, error);
    if (is_same(name, "rank"))
        return dg_take_rank_need(&order->spec.needs, element, &order->bundle.arena, error);
    if (is_same(name, "link"))
        return dg_take_link_need(&order->spec.needs, element, &order->bundle.arena, error);
    if (is_same(name, "arg"))
        return take_argument(order, element, error);
    for (const struct dg_setting *setting = dg_settings; setting->option && rc == 0; setting++)
        if (is_same(setting->element, name))
            rc = take_setting(order, setting, element, error);
    if (rc < 0)
        return rc;
    if (is_same(name, "mpi") && order->spec.mpi.ranks == 0 && !order->plan.path)
        return dg_error_set(error, -EINVAL, "<mpi> needs ranks=\"...\" or plan=\"...\"");
    if (is_same(name, "array") && !order->spec.array.tasks && !order->lines.path)
        return dg_error_set(error, -EINVAL, "<array> needs tasks=\"...\" or lines=\"...\"");
    if (is_same(name, "after") && !dg_xml_attribute(element, "job"))
        return dg_error_set(error, -EINVAL, "<after> needs a job=\"...\"");
    return 0;
}

/* After a failure, the order's origin has the line at fault. */
static int take_element(struct dg_order *order, const struct dg_xml *element,
                        struct dg_error *error)
{
    const struct dg_job_element *kind = dg_job_elements;

    while (strcmp(kind->name, dg_xml_name(element)) != 0) /* as its parent's form has made sure */
        kind++;

    const struct dg_form form = dg_job_element_form(kind);
    const struct dg_xml *twin = kind->repeats ? NULL : dg_xml_next(element, kind->name);
    if (twin && kind->parent) {
        order->origin.line = dg_xml_line(twin);
        return dg_error_set(error, -EINVAL, "there is a <%s> already, on line %u", kind->name,
                            dg_xml_line(element));
    }

    int rc = dg_form_check(&form, element, &order->origin.line, error);
    if (rc == 0)
        rc = take_content(order, element, error);
    for (const struct dg_xml *child = dg_xml_child(element, NULL); child && rc == 0;
         child = dg_xml_next(child, NULL))
        rc = take_element(order, child, error);
    return rc;
}

/* One command alone is the job's own, and its platform is a need like any other. */
static int settle_commands(struct dg_order *order, struct dg_error *error)
{
    struct dg_job_spec *spec = &order->spec;
    const struct dg_variant *first = spec->variants.items;

    if (spec->variants.count == 0 && !order->lines.path)
        return dg_error_set(error, -EINVAL, "<job> needs a <command>");
    if (spec->variants.count > 0)
        spec->command = first->command;
    if (spec->variants.count != 1)
        return 0;
    if ((first->os && spec->needs.os && !is_same(first->os, spec->needs.os)) ||
        (first->arch && spec->needs.arch && !is_same(first->arch, spec->needs.arch)))
        return dg_error_set(error, -EINVAL,
                            "the <command> is for a platform that <needs> rules out");
    spec->needs.os = first->os ? first->os : spec->needs.os;
    spec->needs.arch = first->arch ? first->arch : spec->needs.arch;
    spec->variants = (struct dg_variants){0};
    return 0;
}

int dg_job_file_take(struct dg_order *order, const struct dg_xml *job, const char *path,
                     struct dg_error *error)
{
    int rc = 0;

    order->origin = (struct dg_source){.path = path, .line = dg_xml_line(job)};
    if (path && strchr(path, '/') &&
        !(order->origin.folder = dg_arena_printf(&order->bundle.arena, "%.*s",
                                                 (int)(dg_path_name(path) - path), path)))
        return dg_error_no_memory(error);
    if (!is_same(dg_xml_name(job), "job"))
        rc = dg_error_set(error, -EINVAL, "a job file's root is <job>, not <%.60s>",
                          dg_xml_name(job));
    if (rc == 0 && (rc = take_element(order, job, error)) == 0) {
        order->origin.line = dg_xml_line(job);
        rc = settle_commands(order, error);
    }
    return rc < 0 ? dg_order_locate_error(order, order->origin.line, error) : 0;
}

int dg_job_file_read(struct dg_order *order, const char *path, struct dg_error *error)
{
    struct dg_buffer text = {0};
    struct dg_xml *root = NULL;
    int rc = dg_prose_read(path, DG_MESSAGE_LIMIT, &text, error);

    if (rc == 0 && (rc = dg_form_parse(&root, text.data, text.size, error)) < 0)
        dg_error_wrap(error, rc, "%s", path);
    if (rc == 0)
        rc = dg_job_file_take(order, root, path, error);
    dg_xml_free(root);
    dg_buffer_free(&text);
    return rc;
}
