#include "order/job_file_needs.h"

#include <errno.h>

#include "base/text.h"
#include "base/units.h"
#include "protocol/rules.h"

static int read_number(const struct dg_xml *element, const char *name, unsigned most,
                       unsigned *number, struct dg_error *error)
{
    const char *text = dg_xml_attribute(element, name);
    uint64_t whole;

    if (!text || !dg_parse_whole(text, most, &whole))
        return dg_error_set(error, -EINVAL, "<%s> needs %s=\"...\", a whole number from 0 to %u",
                            dg_xml_name(element), name, most);
    *number = (unsigned)whole;
    return 0;
}

int dg_take_rank_need(struct dg_needs *needs, const struct dg_xml *element, struct dg_arena *arena,
                      struct dg_error *error)
{
    struct dg_rank_need *rank = DG_ADD_ITEM(&needs->ranks, arena);

    if (!rank)
        return dg_error_no_memory(error);

    const int rc = read_number(element, "number", DG_RESERVED_RANK_LIMIT - 1, &rank->number, error);
    return rc < 0 ? rc : read_number(element, "speed", DG_SPEED_LIMIT, &rank->speed, error);
}

int dg_take_link_need(struct dg_needs *needs, const struct dg_xml *element, struct dg_arena *arena,
                      struct dg_error *error)
{
    const char *bandwidth = dg_xml_attribute(element, "bandwidth");
    struct dg_link_need *link = DG_ADD_ITEM(&needs->links, arena);
    int rc;

    if (!link)
        return dg_error_no_memory(error);
    if ((rc = read_number(element, "from", DG_RESERVED_RANK_LIMIT - 1, &link->from, error)) < 0 ||
        (rc = read_number(element, "to", DG_RESERVED_RANK_LIMIT - 1, &link->to, error)) < 0)
        return rc;
    if (!bandwidth)
        return dg_error_set(error, -EINVAL, "<link> needs a bandwidth=\"...\"");
    if ((rc = dg_parse_bandwidth(bandwidth, &link->kb_per_s, error)) < 0)
        return dg_error_wrap(error, rc, "<link bandwidth=\"%.60s\">", bandwidth);
    return 0;
}
