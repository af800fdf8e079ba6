/* Shorthand for writing schemas. Each macro takes a struct's tag and one of its members. */
#ifndef DESKGRID_PROTOCOL_SCHEMA_TABLE_H
#define DESKGRID_PROTOCOL_SCHEMA_TABLE_H

#include "protocol/schema.h"

/* clang-format off */
#define SCHEMA(tag, ...) {sizeof(struct tag), (const struct dg_field[]){__VA_ARGS__, {0}}}

#define FIELD(tag, member, ...) \
    {#member, offsetof(struct tag, member), sizeof(__typeof__(((struct tag *)0)->member)), __VA_ARGS__}
/* clang-format on */

#define NUMBER(tag, member) FIELD(tag, member, .kind = DG_FIELD_NUMBER)
#define SPARSE_NUMBER(tag, member) FIELD(tag, member, .kind = DG_FIELD_NUMBER, .sparse = true)
#define SIGNED(tag, member) FIELD(tag, member, .kind = DG_FIELD_SIGNED, .sparse = true)
#define FLAG(tag, member) FIELD(tag, member, .kind = DG_FIELD_FLAG)
#define CHOICE(tag, member, names) FIELD(tag, member, .kind = DG_FIELD_CHOICE, .words = (names))
#define SPARSE_CHOICE(tag, member, names) \
    FIELD(tag, member, .kind = DG_FIELD_CHOICE, .sparse = true, .words = (names))
#define TEXT(tag, member) FIELD(tag, member, .kind = DG_FIELD_TEXT, .required = true)
#define OPTIONAL_TEXT(tag, member) FIELD(tag, member, .kind = DG_FIELD_TEXT)
#define TEXTS(tag, member, name) FIELD(tag, member, .kind = DG_FIELD_TEXTS, .element = (name))
#define EXCERPT(tag, member, name) FIELD(tag, member, .kind = DG_FIELD_EXCERPT, .element = (name))
#define OPTIONAL_RECORD(tag, member, name, of) \
    FIELD(tag, member, .kind = DG_FIELD_RECORD, .sparse = true, .element = (name), .schema = &(of))
#define RECORD(tag, member, name, of)                                                \
    FIELD(tag, member, .kind = DG_FIELD_RECORD, .required = true, .element = (name), \
          .schema = &(of))
#define RECORDS(tag, member, name, of) \
    FIELD(tag, member, .kind = DG_FIELD_RECORDS, .element = (name), .schema = &(of))

#endif
