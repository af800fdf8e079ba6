/* Info objects. They work before MPI_Init and after MPI_Finalize too. */
#include <errno.h>
#include <stdio.h>

#include "minimpi/api/objects.h"

/* In the order in which their keys were first set. All access is under mm_lock_objects. */
struct pair {
    struct pair *next;
    const char *value; /* behind the key */
    char key[];
};

struct info {
    struct pair *pairs;
};

static struct info environment;

static struct pair **find(struct info *info, const char *key)
{
    struct pair **link = &info->pairs;

    while (*link && strcmp((*link)->key, key) != 0)
        link = &(*link)->next;
    return link;
}

/* Returns false if out of memory. */
static bool put(struct info *info, const char *key, const char *value)
{
    const size_t key_size = strlen(key) + 1, value_size = strlen(value) + 1;
    struct pair *pair = malloc(sizeof *pair + key_size + value_size), **link = find(info, key);

    if (!pair)
        return false;
    memcpy(pair->key, key, key_size);
    pair->value = memcpy(pair->key + key_size, value, value_size);
    pair->next = *link ? (*link)->next : NULL;
    free(*link);
    *link = pair;
    return true;
}

static void drop(struct pair **link)
{
    struct pair *pair = *link;

    *link = pair->next;
    free(pair);
}

static void free_info(struct info *info)
{
    while (info && info->pairs)
        drop(&info->pairs);
    free(info);
}

static struct info *info_of(MPI_Info handle)
{
    if (handle != MPI_INFO_ENV)
        return mm_handle_find(handle, MM_INFO_HANDLE);

    mm_lock_objects();
    put(&environment, "command", program_invocation_name);
    if (mm_process.phase == MM_RUNNING) {
        char size[16];

        snprintf(size, sizeof size, "%d", mm_engine()->size);
        put(&environment, "maxprocs", size);
    }
    mm_unlock_objects();
    return &environment;
}

static bool check_info(struct mm_call *call, MPI_Info handle, struct info **info)
{
    *info = info_of(handle);
    return MM_REQUIRE(call, *info, MPI_ERR_INFO, "info is %s",
                      handle == MPI_INFO_NULL ? "MPI_INFO_NULL" : "no info object, or was freed");
}

static bool check_text(struct mm_call *call, const char *text, const char *name, size_t limit,
                       int class)
{
    return MM_REQUIRE(call, text, class, "%s is a null pointer", name) &&
           MM_REQUIRE(call, strlen(text) <= limit, class, "%s is longer than %zu characters", name,
                      limit);
}

static bool check_key(struct mm_call *call, const char *key)
{
    return check_text(call, key, "key", MPI_MAX_INFO_KEY - 1, MPI_ERR_INFO_KEY) &&
           MM_REQUIRE(call, *key, MPI_ERR_INFO_KEY, "key is empty");
}

/* `is_whole` is false if memory ran out while it was made. */
static int publish(struct mm_call *call, struct info *info, bool is_whole, MPI_Info *out)
{
    MPI_Info handle = is_whole ? mm_handle_new(MM_INFO_HANDLE, info) : NULL;

    if (mm_check_memory(call, handle))
        *out = handle;
    else
        free_info(info);
    return call->error;
}

int mm_info_make(struct mm_call *call, const char *const *pairs, MPI_Info *info, const char *name)
{
    if (!mm_check_pointer(call, info, name))
        return call->error;

    struct info *made = calloc(1, sizeof *made);
    bool is_whole = made;
    for (; is_whole && *pairs; pairs += 2)
        is_whole = put(made, pairs[0], pairs[1]);
    return publish(call, made, is_whole, info);
}

static int duplicate(struct mm_call *call, MPI_Info handle, MPI_Info *out, const char *name)
{
    struct info *original;

    if (!check_info(call, handle, &original) || !mm_check_pointer(call, out, name))
        return call->error;

    struct info *copy = calloc(1, sizeof *copy);
    bool is_whole = copy;
    mm_lock_objects();
    for (const struct pair *pair = original->pairs; is_whole && pair; pair = pair->next)
        is_whole = put(copy, pair->key, pair->value);
    mm_unlock_objects();
    return publish(call, copy, is_whole, out);
}

/* Copies as much of the value as fits. Returns its whole length, or -1 if the key is not set. */
static int read_value(struct info *info, const char *key, char *out, size_t capacity)
{
    mm_lock_objects();
    const struct pair *pair = *find(info, key);
    const int length = pair ? snprintf(out, capacity, "%s", pair->value) : -1;
    mm_unlock_objects();
    return length;
}

bool mm_info_read(MPI_Info info, const char *key, char *out, size_t capacity)
{
    struct info *found = info_of(info);

    return found && read_value(found, key, out, capacity) >= 0;
}

int PMPI_Info_create(MPI_Info *info)
{
    return mm_info_make(&MM_CALL, (const char *const[]){NULL}, info, "info");
}
MM_ALIAS(Info_create);

/* Without "maxprocs", so that it is the same before and after MPI_Init. */
int PMPI_Info_create_env(int argc, char *argv[], MPI_Info *info)
{
    const char *const pairs[] = {"command", argc > 0 && argv ? argv[0] : program_invocation_name,
                                 NULL};

    return mm_info_make(&MM_CALL, pairs, info, "info");
}
MM_ALIAS(Info_create_env);

int PMPI_Info_dup(MPI_Info info, MPI_Info *newinfo)
{
    return duplicate(&MM_CALL, info, newinfo, "newinfo");
}
MM_ALIAS(Info_dup);

int PMPI_Info_free(MPI_Info *info)
{
    struct mm_call call = MM_CALL;
    struct info *found;

    if (!mm_check_pointer(&call, info, "info") || !check_info(&call, *info, &found) ||
        !MM_REQUIRE(&call, *info != MPI_INFO_ENV, MPI_ERR_INFO,
                    "info is predefined, and cannot be freed"))
        return call.error;
    mm_handle_free(*info);
    free_info(found);
    *info = MPI_INFO_NULL;
    return MPI_SUCCESS;
}
MM_ALIAS(Info_free);

int PMPI_Info_set(MPI_Info info, const char *key, const char *value)
{
    struct mm_call call = MM_CALL;
    struct info *found;

    if (!check_info(&call, info, &found) || !check_key(&call, key) ||
        !check_text(&call, value, "value", MPI_MAX_INFO_VAL, MPI_ERR_INFO_VALUE))
        return call.error;
    mm_lock_objects();
    const bool is_stored = put(found, key, value);
    mm_unlock_objects();
    mm_check_memory(&call, is_stored ? found : NULL);
    return call.error;
}
MM_ALIAS(Info_set);

int PMPI_Info_delete(MPI_Info info, const char *key)
{
    struct mm_call call = MM_CALL;
    struct info *found;

    if (!check_info(&call, info, &found) || !check_key(&call, key))
        return call.error;
    mm_lock_objects();
    struct pair **link = find(found, key);
    const bool was_set = *link;
    if (was_set)
        drop(link);
    mm_unlock_objects();
    if (!was_set)
        mm_raise(&call, MPI_ERR_INFO_NOKEY, "key is not set in info");
    return call.error;
}
MM_ALIAS(Info_delete);

/* Returns the value's length, or -1 if there is none or an error. */
static int get(struct mm_call *call, MPI_Info handle, const char *key, char *value, size_t capacity,
               int *flag)
{
    struct info *info;

    if (!check_info(call, handle, &info) || !check_key(call, key) ||
        !mm_check_pointer(call, flag, "flag") ||
        (capacity > 0 && !mm_check_pointer(call, value, "value")))
        return -1;

    const int length = read_value(info, key, value, capacity);
    *flag = length >= 0;
    return length;
}

int PMPI_Info_get(MPI_Info info, const char *key, int valuelen, char *value, int *flag)
{
    struct mm_call call = MM_CALL;

    if (mm_check_natural(&call, valuelen, "valuelen", MPI_ERR_ARG))
        get(&call, info, key, value, (size_t)valuelen + 1, flag);
    return call.error;
}
MM_ALIAS(Info_get);

int PMPI_Info_get_string(MPI_Info info, const char *key, int *buflen, char *value, int *flag)
{
    struct mm_call call = MM_CALL;

    if (!mm_check_pointer(&call, buflen, "buflen") ||
        !mm_check_natural(&call, *buflen, "buflen", MPI_ERR_ARG))
        return call.error;

    const int length = get(&call, info, key, value, *buflen, flag);
    if (length >= 0)
        *buflen = length + 1;
    return call.error;
}
MM_ALIAS(Info_get_string);

int PMPI_Info_get_valuelen(MPI_Info info, const char *key, int *valuelen, int *flag)
{
    struct mm_call call = MM_CALL;
    const int length = get(&call, info, key, NULL, 0, flag);

    return length < 0 ? call.error : mm_answer(&call, valuelen, "valuelen", length);
}
MM_ALIAS(Info_get_valuelen);

/* Counts the keys, and copies the n-th if there is one. */
static int list_keys(const struct info *info, int n, char *key)
{
    int count = 0;

    mm_lock_objects();
    for (const struct pair *pair = info->pairs; pair; pair = pair->next)
        if (count++ == n)
            memcpy(key, pair->key, strlen(pair->key) + 1);
    mm_unlock_objects();
    return count;
}

int PMPI_Info_get_nkeys(MPI_Info info, int *nkeys)
{
    struct mm_call call = MM_CALL;
    struct info *found;

    return check_info(&call, info, &found)
               ? mm_answer(&call, nkeys, "nkeys", list_keys(found, -1, NULL))
               : call.error;
}
MM_ALIAS(Info_get_nkeys);

int PMPI_Info_get_nthkey(MPI_Info info, int n, char *key)
{
    struct mm_call call = MM_CALL;
    struct info *found;

    if (!check_info(&call, info, &found) || !mm_check_pointer(&call, key, "key"))
        return call.error;

    const int count = list_keys(found, n, key);
    if (n < 0 || n >= count)
        mm_raise(&call, MPI_ERR_ARG, "n is %d, but info has %d keys", n, count);
    return call.error;
}
MM_ALIAS(Info_get_nthkey);
