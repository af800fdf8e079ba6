#include "store/logins.h"

#include "protocol/hash.h"
#include "store/sql.h"

/* Urgent, because a full disk is a good reason to look at the dashboard. */
static int end_changes(struct dg_store *store, struct dg_error *error)
{
    return dg_store_end(store, true, error);
}

int dg_store_add_login(struct dg_store *store, struct dg_login_secret secret, uint64_t member,
                       uint64_t now_at, uint64_t lifetime_s, struct dg_error *error)
{
    char hash[DG_HASH_TEXT_SIZE];

    dg_hash_text(secret.text, hash);
    dg_store_begin(store);
    CHANGE(store,
           "DELETE FROM logins WHERE expires_at <= ?1 OR rowid IN (SELECT rowid FROM logins"
           "  WHERE member = ?2 AND kind = ?3 ORDER BY rowid DESC LIMIT -1 OFFSET ?4)",
           NUMBER(now_at), NUMBER(member), NUMBER(secret.kind), NUMBER(DG_LOGINS_KEPT - 1));
    CHANGE(store, "INSERT INTO logins VALUES (?, ?, ?, ?)", TEXT(hash), NUMBER(secret.kind),
           NUMBER(member), NUMBER(now_at + lifetime_s));
    return end_changes(store, error);
}

int dg_store_drop_login(struct dg_store *store, struct dg_login_secret secret,
                        struct dg_error *error)
{
    char hash[DG_HASH_TEXT_SIZE];

    dg_hash_text(secret.text, hash);
    dg_store_begin(store);
    CHANGE(store, "DELETE FROM logins WHERE hash = ? AND kind = ?", TEXT(hash),
           NUMBER(secret.kind));
    return end_changes(store, error);
}

int dg_store_find_login(struct dg_store *store, struct dg_login_secret secret, uint64_t now_at,
                        struct dg_member *member, struct dg_error *error)
{
    char hash[DG_HASH_TEXT_SIZE];

    dg_hash_text(secret.text, hash);

    const struct dg_query query = {
        "SELECT id, role, name, slots, dedicated FROM logins JOIN members ON id = member"
        "  WHERE hash = ? AND kind = ? AND expires_at > ?",
        WITH(TEXT(hash), NUMBER(secret.kind), NUMBER(now_at)), dg_read_member, member};

    return dg_sql_find(store, query, error);
}
