/* `postcard` prints its card and answers letters. `postcard CARD TEXT` sends it one. */
#include <stdio.h>
#include <string.h>

#include <deskgrid/postoffice.h>

int main(int argc, char **argv)
{
    const struct dg_office_options options = {.listen = "127.0.0.1:0", .accept_guests = argc != 3};
    struct dg_office *office = NULL;
    struct dg_letter *letter;
    struct dg_error error;
    char card[DG_CARD_SIZE];
    dg_peer peer = DG_ANYONE;
    int rc = dg_office_open(&office, &options, &error);

    if (rc == 0 && argc != 3) {
        dg_office_card(office, card);
        fprintf(stderr, "try: %s %s hello\n", argv[0], card);
        for (;; peer = DG_ANYONE) {
            if (dg_office_receive(office, &peer, DG_FOREVER, &letter, NULL) < 0)
                continue; /* a guest has left */
            printf("%s wrote %zu bytes\n", dg_letter_sender_key(letter), dg_letter_size(letter));
            dg_office_send(office, peer, 0, DG_XML, "<thanks/>", 9, DG_FOREVER, NULL);
            dg_letter_free(letter);
        }
    }
    if (rc == 0)
        rc = dg_office_introduce(office, argv[1], &peer, &error);
    if (rc == 0)
        rc = dg_office_send(office, peer, 0, DG_BINARY, argv[2], strlen(argv[2]), 0, &error);
    if (rc == 0)
        rc = dg_office_receive(office, &peer, DG_FOREVER, &letter, &error);
    fprintf(rc ? stderr : stdout, "%s\n", rc ? error.text : (const char *)dg_letter_data(letter));
    dg_letter_free(rc ? NULL : letter);
    dg_office_close(office);
    return rc != 0;
}
