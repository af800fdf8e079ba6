#include "postoffice/crypto/identity.h"

#include <errno.h>
#include <sodium.h>
#include <stdio.h>
#include <string.h>

#include "base/file.h"

/* A key file is one line: this label, the format's version, and the secret key. */
#define FILE_LABEL "deskgrid-secret-key"
#define FILE_VERSION "1"

enum {
    MAX_FILE_SIZE = 4096,
    BASE64 = sodium_base64_VARIANT_URLSAFE_NO_PADDING,
};

void dg_identity_generate(struct dg_identity *identity)
{
    randombytes_buf(identity->secret_key, DG_KEY_SIZE);
    crypto_scalarmult_base(identity->public_key, identity->secret_key);
}

void dg_key_format(const uint8_t key[DG_KEY_SIZE], char text[DG_KEY_TEXT_SIZE])
{
    sodium_bin2base64(text, DG_KEY_TEXT_SIZE, key, DG_KEY_SIZE, BASE64);
}

bool dg_key_parse(uint8_t key[DG_KEY_SIZE], const char *text, size_t size)
{
    /* Some releases of libsodium take bytes beyond ASCII for digits. */
    for (size_t i = 0; i < size; i++)
        if (text[i] & 0x80)
            return false;
    return size == DG_KEY_TEXT_SIZE - 1 &&
           sodium_base642bin(key, DG_KEY_SIZE, text, size, NULL, NULL, NULL, BASE64) == 0;
}

static int parse_file(struct dg_identity *identity, char *text, const char *path,
                      struct dg_error *error)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    static const char space[] = " \t\r\n";
    char *rest;

    if (strncmp(text, byte_order_mark, strlen(byte_order_mark)) == 0)
        text += strlen(byte_order_mark);
    const char *label = strtok_r(text, space, &rest);
    const char *version = strtok_r(NULL, space, &rest);
    const char *key = strtok_r(NULL, space, &rest);

    if (!label || strcmp(label, FILE_LABEL) != 0)
        return dg_error_set(error, -EINVAL, "%s is not a deskgrid key file", path);
    if (version && strcmp(version, FILE_VERSION) != 0)
        return dg_error_set(error, -EINVAL,
                            "the key file %s has an unknown version: upgrade deskgrid", path);
    if (!key || strtok_r(NULL, space, &rest) ||
        !dg_key_parse(identity->secret_key, key, strlen(key)))
        return dg_error_set(error, -EINVAL,
                            "the key file %s is damaged: restore it, or remove it to get a new key",
                            path);
    crypto_scalarmult_base(identity->public_key, identity->secret_key);
    return 0;
}

static int read_file(struct dg_identity *identity, const char *path, struct dg_error *error)
{
    struct dg_buffer content = {0};
    int rc = dg_file_read(path, MAX_FILE_SIZE, &content, error);

    if (rc == 0)
        rc = parse_file(identity, content.data, path, error);
    else if (rc == -EFBIG)
        rc = dg_error_set(error, -EINVAL, "%s is not a deskgrid key file", path);
    if (content.data)
        sodium_memzero(content.data, content.size);
    dg_buffer_free(&content);
    return rc;
}

static int create_file(struct dg_identity *identity, const char *path, struct dg_error *error)
{
    char key[DG_KEY_TEXT_SIZE];
    char line[128];

    dg_identity_generate(identity);
    dg_key_format(identity->secret_key, key);
    snprintf(line, sizeof line, FILE_LABEL " " FILE_VERSION " %s\n", key);
    const int rc = dg_file_create(path, line, strlen(line), 0600, error);
    sodium_memzero(key, sizeof key);
    sodium_memzero(line, sizeof line);
    return rc;
}

int dg_identity_load(struct dg_identity *identity, const char *path, struct dg_error *error)
{
    int rc = read_file(identity, path, error);

    if (rc == -ENOENT)
        rc = create_file(identity, path, error);
    if (rc == -EEXIST) /* another process was quicker */
        rc = read_file(identity, path, error);
    return rc;
}
