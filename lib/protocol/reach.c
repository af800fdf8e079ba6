#include "protocol/reach.h"

#include <errno.h>
#include <string.h>

#include "protocol/cards.h"

int dg_error_unreachable(struct dg_error *error, const char *card)
{
    return dg_error_set(error, -EHOSTUNREACH,
                        "cannot reach the master at %s: check that it runs, and that no firewall "
                        "blocks its port",
                        dg_card_addresses(card));
}

int dg_error_refused(struct dg_error *error, const char *card, const char *text, bool is_bad_input)
{
    /* These are the words of every release for a message, or a version, that came after it. */
    if ((*text == '<' && strstr(text, "> is unknown to deskgrid ")) ||
        (strstr(text, "version ") == text && strstr(text, " of the control protocol met version ")))
        return dg_error_set(error, -EPROTONOSUPPORT,
                            "the master at %s is too old for this: upgrade deskgrid-master there",
                            dg_card_addresses(card));
    return dg_error_set(error, is_bad_input ? -EINVAL : -EACCES, "%s", dg_refusal_text(text));
}

int dg_error_garbled(struct dg_error *error, const char *card, const struct dg_error *cause)
{
    if (cause->code == -EPROTONOSUPPORT)
        return dg_error_set(error, -EPROTO,
                            "the master at %s speaks a newer protocol than deskgrid " DG_VERSION
                            ": upgrade deskgrid on this machine",
                            dg_card_addresses(card));
    return dg_error_set(error, -EPROTO,
                        "cannot understand the master: %s; if it is newer than " DG_VERSION
                        ", upgrade deskgrid on this machine",
                        cause->text);
}
