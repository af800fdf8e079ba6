/* What running a pool adds: config files, advertised addresses, the datagrams of discovery on a
 * LAN, and backups. The first byte picks one from `parsers`. */
#include <stdio.h>

#include "backup/archive.h"
#include "base/config.h"
#include "base/tree.h"
#include "fuzz.h"
#include "master/advertise.h"
#include "protocol/cards.h"
#include "protocol/hail.h"

static struct dg_error error;

static void load_config(void)
{
    static const char *const words[] = {"spread", "first", NULL};
    struct dg_config config = {.role = "slave", .path = "config"};
    const char *text = NULL;
    unsigned slots = 1, choice = 0;
    bool flag = false;
    const struct dg_option options[] = {
        {"--state", .value = "DIR", .text = &text, .is_path = true},
        {"--label", .value = "TEXT", .text = &text, .repeats = true},
        {"--join", .value = "TOKEN", .text = &text, .is_secret = true},
        {"--slots", .value = "N", .number = &slots, .limit = 512},
        {"--matchmaking", .value = "POLICY", .choice = &choice, .words = words},
        {"--dedicated", .flag = &flag},
        {"--background", .flag = &flag, .is_typed_only = true},
        {0},
    };
    const struct dg_usage usage = {"slave", .options = options, .choices = &config.choices};

    fuzz_succeeds(dg_config_load(&config, &usage, &error), &error);
    require(slots >= 1 && slots <= 512 && choice < 2);
    dg_config_free(&config);
}

/* A value that has been set reads back, whatever else the file has. */
static void read_config(const char *text, size_t size)
{
    char value[32];

    fuzz_write_file("config", text, size);
    load_config();
    if (fuzz_succeeds(dg_config_set("config", "name", "a #b", &error), &error)) {
        require(dg_config_get("config", "name", value, sizeof value, NULL) == 1);
        require(strcmp(value, "a #b") == 0);
    }
}

static void read_addresses(const char *text, size_t size)
{
    char addresses[DG_CARD_SIZE], again[DG_CARD_SIZE];
    char card[DG_CARD_SIZE] = "key@10.0.0.1:1,[::1]:1";

    (void)size;
    if (!fuzz_succeeds(dg_advertise(addresses, text, 7411, &error), &error) || !*addresses)
        return;
    require(dg_advertise(again, addresses, 1, NULL) == 0 && strcmp(again, addresses) == 0);
    dg_card_add_addresses(card, addresses);
    require(dg_card_has_key(card, "key") && !strpbrk(card, " \t\r\n"));
}

/* The bytes are a datagram as they are, and damage to a true hail and to its answer. */
static void read_hails(const char *bytes, size_t size)
{
    static const uint8_t key[DG_KEY_SIZE] = {1};
    uint8_t hail[DG_HAIL_SIZE], answer[DG_HAIL_ANSWER_SIZE], unused[DG_HAIL_ANSWER_SIZE];
    const uint8_t flip = size > 1 ? (uint8_t)bytes[1] : 0, at = (uint8_t)bytes[0];

    dg_hail_write(hail, key);
    require(!dg_hail_answer(answer, (const uint8_t *)bytes, size, key, 1));
    require(dg_hail_read_answer((const uint8_t *)bytes, size, hail, key) == 0);
    require(dg_hail_answer(answer, hail, sizeof hail, key, 7411));
    answer[at % sizeof answer] ^= flip;
    require(dg_hail_read_answer(answer, sizeof answer, hail, key) == (flip ? 0 : 7411));
    hail[at % sizeof hail] ^= flip;
    require(dg_hail_answer(unused, hail, sizeof hail, key, 7411) == !flip);
}

static bool is_expected(const char *name)
{
    require(*name != '/' && strncmp(name, "../", 3) != 0 && !strstr(name, "/../"));
    return true;
}

static void read_backup(const char *bytes, size_t size)
{
    struct dg_archive archive = {.file = fmemopen((char *)bytes, size, "r"), .path = "backup"};

    if (!archive.file)
        return;
    if (fuzz_succeeds(dg_archive_begin_reading(&archive, &error), &error) &&
        fuzz_succeeds(dg_archive_unpack(&archive, "restored", is_expected, &error), &error))
        require(archive.bytes < size);
    fclose(archive.file);
    dg_tree_remove("restored");
}

static void (*const parsers[])(const char *bytes, size_t size) = {read_config, read_addresses,
                                                                  read_hails, read_backup};

void fuzz(struct dg_reader *input)
{
    const unsigned choice = fuzz_below(input, DG_LENGTH(parsers));
    char *bytes = fuzz_text(input);

    parsers[choice](bytes, dg_reader_left(input));
    free(bytes);
}
