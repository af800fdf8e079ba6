/* Applying the settings, from a command line or from a job file. */
#include <errno.h>
#include <string.h>

#include "order/settings.h"

static uint64_t bit_of(const struct dg_setting *setting)
{
    return UINT64_C(1) << (setting - dg_settings);
}

static bool *flag_of(const struct dg_setting *setting, struct dg_order *order)
{
    return (bool *)order + setting->flag;
}

int dg_setting_apply(const struct dg_setting *setting, struct dg_order *order, const char *value,
                     struct dg_error *error)
{
    if (order->options_given & bit_of(setting) && !(setting->traits & DG_REPEATABLE))
        return 0;
    return setting->apply ? setting->apply(order, value, error)
                          : dg_parse_flag(value, flag_of(setting, order), error);
}

struct binding {
    const struct dg_setting *setting;
    struct dg_order *order;
};

static int parse_option(void *context, const char *value, struct dg_error *error)
{
    const struct binding *binding = context;

    binding->order->options_given |= bit_of(binding->setting);
    return binding->setting->apply(binding->order, value, error);
}

static int refuse_option(void *context, const char *value, struct dg_error *error)
{
    (void)context, (void)value;
    return dg_error_set(error, -EINVAL, "that is for 'deskgrid submit'");
}

static const char *alias_of(const char *option)
{
    if (strcmp(option, "-n") == 0)
        return "-np";
    return strcmp(option, "--verbose") == 0 ? "-v" : NULL;
}

int dg_settings_parse(struct dg_order *order, unsigned command, struct dg_usage usage, char **words)
{
    struct binding bindings[DG_SETTING_LIMIT];
    struct dg_option options[DG_SETTING_LIMIT] = {{0}};
    size_t count = 0;

    for (const struct dg_setting *setting = dg_settings; setting->option; setting++) {
        const bool is_offered = setting->traits & command;

        if (!is_offered && !setting->apply)
            continue;
        bindings[count] = (struct binding){setting, order};
        options[count] = (struct dg_option){
            setting->option,
            alias_of(setting->option),
            setting->value,
            is_offered ? setting->help : NULL,
            .flag = setting->apply ? NULL : flag_of(setting, order),
            .parse = is_offered ? parse_option : refuse_option,
            .context = &bindings[count],
        };
        count++;
    }
    usage.options = options;

    const int status = dg_options_parse(&usage, words);
    for (size_t i = 0; i < count; i++)
        if (options[i].flag && *options[i].flag)
            order->options_given |= bit_of(bindings[i].setting);
    return status;
}

bool dg_settings_given(const struct dg_order *order, unsigned trait)
{
    for (const struct dg_setting *setting = dg_settings; setting->option; setting++)
        if (order->options_given & bit_of(setting) && setting->traits & trait)
            return true;
    return false;
}
