/* Attributes of communicators and datatypes. The program's functions run without
 * any lock, since they may call MPI. */
#include "minimpi/api/objects.h"

/* The functions of both kinds of bearer differ only in the type of the handle. */
typedef void any_function(void);

struct key {
    mm_references references; /* the program's, and one for each attribute */
    atomic_bool is_freed;
    void *handle;
    enum mm_handle_kind kind;
    any_function *copy, *delete;
    void *state;
};

struct mm_attribute {
    struct mm_attribute *older;
    struct key *key;
    void *value;
};

static void release_key(struct key *key)
{
    if (mm_count_down(&key->references)) {
        mm_handle_free(key->handle);
        free(key);
    }
}

static int create_key(struct mm_call *call, enum mm_handle_kind kind, any_function *copy,
                      any_function *delete, int *keyval, void *state)
{
    if (!mm_check_running(call) || !mm_check_pointer(call, keyval, "keyval"))
        return call->error;

    struct key *key = malloc(sizeof *key);
    void *handle = key ? mm_handle_new(MM_KEYVAL_HANDLE, key) : NULL;
    if (!mm_check_memory(call, handle)) {
        free(key);
        return call->error;
    }
    *key = (struct key){1, false, handle, kind, copy, delete, state};
    *keyval = mm_handle_to_int(handle);
    return MPI_SUCCESS;
}

static bool is_predefined(int keyval)
{
    return keyval >= MPI_TAG_UB && keyval <= MPI_UNIVERSE_SIZE;
}

static bool check_key(struct mm_call *call, int keyval, enum mm_handle_kind kind, struct key **key)
{
    *key = mm_handle_find(mm_handle_from_int(keyval), MM_KEYVAL_HANDLE);
    return MM_REQUIRE(call, *key, MPI_ERR_KEYVAL, "keyval is %d, which is %s", keyval,
                      is_predefined(keyval) ? "predefined" : "no key, or was freed") &&
           MM_REQUIRE(call, (*key)->kind == kind, MPI_ERR_KEYVAL, "keyval is a key for %s",
                      kind == MM_COMM_HANDLE ? "datatypes" : "communicators");
}

static int free_key(struct mm_call *call, enum mm_handle_kind kind, int *keyval)
{
    struct key *key;

    if (!mm_check_pointer(call, keyval, "keyval") || !check_key(call, *keyval, kind, &key))
        return call->error;
    if (!atomic_exchange(&key->is_freed, true))
        release_key(key);
    *keyval = MPI_KEYVAL_INVALID;
    return MPI_SUCCESS;
}

/* With the lock. The link that points to the attribute, or the NULL at the end. */
static struct mm_attribute **find(struct mm_bearer bearer, const struct key *key)
{
    struct mm_attribute **link = bearer.attributes;

    while (*link && (*link)->key != key)
        link = &(*link)->older;
    return link;
}

static bool look_up(struct mm_bearer bearer, const struct key *key, void **value)
{
    mm_lock_objects();
    const struct mm_attribute *attribute = *find(bearer, key);
    if (attribute)
        *value = attribute->value;
    mm_unlock_objects();
    return attribute;
}

static bool store(struct mm_call *call, struct mm_bearer bearer, struct key *key, void *value)
{
    mm_lock_objects();
    struct mm_attribute *attribute = *find(bearer, key);
    if (!attribute && (attribute = malloc(sizeof *attribute))) {
        mm_count_up(&key->references);
        *attribute = (struct mm_attribute){.older = *bearer.attributes, .key = key};
        *bearer.attributes = attribute;
    }
    if (attribute)
        attribute->value = value;
    mm_unlock_objects();
    return mm_check_memory(call, attribute);
}

/* Calls the key's delete function, if the bearer has the attribute. */
static bool announce_deletion(struct mm_call *call, struct mm_bearer bearer, const struct key *key)
{
    const int keyval = mm_handle_to_int(key->handle);
    void *value;

    if (!key->delete || !look_up(bearer, key, &value))
        return true;

    const int code = bearer.kind == MM_COMM_HANDLE
                         ? ((MPI_Comm_delete_attr_function *)key->delete)(bearer.handle, keyval,
                                                                          value, key->state)
                         : ((MPI_Type_delete_attr_function *)key->delete)(bearer.handle, keyval,
                                                                          value, key->state);
    return mm_check_callback(call, code, "function for deleting an attribute");
}

static bool delete_attribute(struct mm_call *call, struct mm_bearer bearer, struct key *key)
{
    if (!announce_deletion(call, bearer, key))
        return false;

    mm_lock_objects();
    struct mm_attribute **link = find(bearer, key), *attribute = *link;
    if (attribute)
        *link = attribute->older;
    mm_unlock_objects();
    if (attribute)
        release_key(attribute->key);
    free(attribute);
    return true;
}

/* No other thread may use what is being freed. */
bool mm_delete_attributes(struct mm_call *call, struct mm_bearer bearer)
{
    while (*bearer.attributes)
        if (!delete_attribute(call, bearer, (*bearer.attributes)->key))
            return false;
    return true;
}

static bool copy_attribute(struct mm_call *call, const struct mm_attribute *attribute,
                           struct mm_bearer from, struct mm_bearer to)
{
    struct key *key = attribute->key;
    const int keyval = mm_handle_to_int(key->handle);
    void *value = attribute->value;
    int is_copied = key->copy == (any_function *)MPI_COMM_DUP_FN, code = MPI_SUCCESS;

    if (key->copy && !is_copied)
        code = from.kind == MM_COMM_HANDLE
                   ? ((MPI_Comm_copy_attr_function *)key->copy)(
                         from.handle, keyval, key->state, attribute->value, &value, &is_copied)
                   : ((MPI_Type_copy_attr_function *)key->copy)(
                         from.handle, keyval, key->state, attribute->value, &value, &is_copied);
    return mm_check_callback(call, code, "function for copying an attribute") &&
           (!is_copied || store(call, to, key, value));
}

/* Newest first, with their keys held. NULL if out of memory. */
static struct mm_attribute *list_attributes(struct mm_bearer bearer, size_t *count)
{
    size_t capacity = 1;

    mm_lock_objects();
    for (const struct mm_attribute *at = *bearer.attributes; at; at = at->older)
        capacity++;

    struct mm_attribute *list = malloc(capacity * sizeof *list);
    *count = 0;
    for (const struct mm_attribute *at = *bearer.attributes; list && at; at = at->older) {
        mm_count_up(&at->key->references);
        list[(*count)++] = *at;
    }
    mm_unlock_objects();
    return list;
}

bool mm_copy_attributes(struct mm_call *call, struct mm_bearer from, struct mm_bearer to)
{
    size_t count;
    struct mm_attribute *list = list_attributes(from, &count);
    bool succeeded = mm_check_memory(call, list);

    while (count-- > 0) {
        succeeded = succeeded && copy_attribute(call, &list[count], from, to);
        release_key(list[count].key);
    }
    free(list);
    return succeeded;
}

static bool check_bearer(struct mm_call *call, enum mm_handle_kind kind, void *handle,
                         struct mm_bearer *bearer)
{
    const struct mm_type *type;

    if (kind == MM_COMM_HANDLE && mm_check_comm(call, handle))
        *bearer = mm_comm_bearer(call->comm);
    else if (kind == MM_TYPE_HANDLE && mm_check_type(call, handle, "datatype", &type))
        *bearer = mm_type_bearer(type);
    else
        return false;
    return true;
}

static int set(struct mm_call *call, enum mm_handle_kind kind, void *handle, int keyval,
               void *value)
{
    struct mm_bearer bearer;
    struct key *key;

    if (check_bearer(call, kind, handle, &bearer) && check_key(call, keyval, kind, &key) &&
        announce_deletion(call, bearer, key))
        store(call, bearer, key, value);
    return call->error;
}

static int unset(struct mm_call *call, enum mm_handle_kind kind, void *handle, int keyval)
{
    struct mm_bearer bearer;
    struct key *key;

    if (check_bearer(call, kind, handle, &bearer) && check_key(call, keyval, kind, &key))
        delete_attribute(call, bearer, key);
    return call->error;
}

/* Every communicator answers for these. */
static const int *predefined_value(int keyval)
{
    static const int tag_ub = INT_MAX, host = MPI_PROC_NULL, io = MPI_ANY_SOURCE, zero = 0;

    switch (keyval) {
    case MPI_TAG_UB:
        return &tag_ub;
    case MPI_HOST:
        return &host;
    case MPI_IO:
        return &io;
    case MPI_LASTUSEDCODE:
        return &mm_last_used_code;
    case MPI_UNIVERSE_SIZE:
        return &mm_engine()->size;
    default:
        return &zero;
    }
}

static int get(struct mm_call *call, enum mm_handle_kind kind, void *handle, int keyval, void *out,
               int *flag)
{
    struct mm_bearer bearer;
    struct key *key;
    void *value = NULL;

    if (!check_bearer(call, kind, handle, &bearer) ||
        !mm_check_pointer(call, out, "attribute_val") || !mm_check_pointer(call, flag, "flag"))
        return call->error;
    if (kind == MM_COMM_HANDLE && is_predefined(keyval)) {
        value = (void *)predefined_value(keyval);
        *flag = true;
    } else {
        *flag = check_key(call, keyval, kind, &key) && look_up(bearer, key, &value);
    }
    if (*flag)
        memcpy(out, &value, sizeof value);
    return call->error;
}

int PMPI_Comm_create_keyval(MPI_Comm_copy_attr_function *comm_copy_attr_fn,
                            MPI_Comm_delete_attr_function *comm_delete_attr_fn, int *comm_keyval,
                            void *extra_state)
{
    return create_key(&MM_CALL, MM_COMM_HANDLE, (any_function *)comm_copy_attr_fn,
                      (any_function *)comm_delete_attr_fn, comm_keyval, extra_state);
}
MM_ALIAS(Comm_create_keyval);

int PMPI_Comm_free_keyval(int *comm_keyval)
{
    return free_key(&MM_CALL, MM_COMM_HANDLE, comm_keyval);
}
MM_ALIAS(Comm_free_keyval);

int PMPI_Comm_set_attr(MPI_Comm comm, int comm_keyval, void *attribute_val)
{
    return set(&MM_CALL, MM_COMM_HANDLE, comm, comm_keyval, attribute_val);
}
MM_ALIAS(Comm_set_attr);

int PMPI_Comm_get_attr(MPI_Comm comm, int comm_keyval, void *attribute_val, int *flag)
{
    return get(&MM_CALL, MM_COMM_HANDLE, comm, comm_keyval, attribute_val, flag);
}
MM_ALIAS(Comm_get_attr);

int PMPI_Comm_delete_attr(MPI_Comm comm, int comm_keyval)
{
    return unset(&MM_CALL, MM_COMM_HANDLE, comm, comm_keyval);
}
MM_ALIAS(Comm_delete_attr);

int PMPI_Type_create_keyval(MPI_Type_copy_attr_function *type_copy_attr_fn,
                            MPI_Type_delete_attr_function *type_delete_attr_fn, int *type_keyval,
                            void *extra_state)
{
    return create_key(&MM_CALL, MM_TYPE_HANDLE, (any_function *)type_copy_attr_fn,
                      (any_function *)type_delete_attr_fn, type_keyval, extra_state);
}
MM_ALIAS(Type_create_keyval);

int PMPI_Type_free_keyval(int *type_keyval)
{
    return free_key(&MM_CALL, MM_TYPE_HANDLE, type_keyval);
}
MM_ALIAS(Type_free_keyval);

int PMPI_Type_set_attr(MPI_Datatype datatype, int type_keyval, void *attribute_val)
{
    return set(&MM_CALL, MM_TYPE_HANDLE, datatype, type_keyval, attribute_val);
}
MM_ALIAS(Type_set_attr);

int PMPI_Type_get_attr(MPI_Datatype datatype, int type_keyval, void *attribute_val, int *flag)
{
    return get(&MM_CALL, MM_TYPE_HANDLE, datatype, type_keyval, attribute_val, flag);
}
MM_ALIAS(Type_get_attr);

int PMPI_Type_delete_attr(MPI_Datatype datatype, int type_keyval)
{
    return unset(&MM_CALL, MM_TYPE_HANDLE, datatype, type_keyval);
}
MM_ALIAS(Type_delete_attr);

/* The names of MPI-1. */
int PMPI_Keyval_create(MPI_Copy_function *copy_fn, MPI_Delete_function *delete_fn, int *keyval,
                       void *extra_state)
{
    return create_key(&MM_CALL, MM_COMM_HANDLE, (any_function *)copy_fn, (any_function *)delete_fn,
                      keyval, extra_state);
}
MM_ALIAS(Keyval_create);

int PMPI_Keyval_free(int *keyval)
{
    return free_key(&MM_CALL, MM_COMM_HANDLE, keyval);
}
MM_ALIAS(Keyval_free);

int PMPI_Attr_put(MPI_Comm comm, int keyval, void *attribute_val)
{
    return set(&MM_CALL, MM_COMM_HANDLE, comm, keyval, attribute_val);
}
MM_ALIAS(Attr_put);

int PMPI_Attr_get(MPI_Comm comm, int keyval, void *attribute_val, int *flag)
{
    return get(&MM_CALL, MM_COMM_HANDLE, comm, keyval, attribute_val, flag);
}
MM_ALIAS(Attr_get);

int PMPI_Attr_delete(MPI_Comm comm, int keyval)
{
    return unset(&MM_CALL, MM_COMM_HANDLE, comm, keyval);
}
MM_ALIAS(Attr_delete);
