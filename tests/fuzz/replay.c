/* Runs a target on each input of a corpus, without libFuzzer. An input is one line, in which %XX
 * stands for a byte, as in a URL. */
#include <stdio.h>

#include "fuzz.h"

/* Returns the size. */
static size_t decode(char *line)
{
    char *out = line;

    for (const char *at = line; *at && *at != '\n'; at++) {
        if (*at == '%' && at[1] && at[2]) {
            *out++ = (char)strtoul((const char[]){at[1], at[2], '\0'}, NULL, 16);
            at += 2;
        } else {
            *out++ = *at;
        }
    }
    return (size_t)(out - line);
}

int main(int argc, char **argv)
{
    FILE *corpus = argc == 2 ? fopen(argv[1], "re") : NULL;
    char *line = NULL;
    size_t capacity = 0;
    unsigned count = 0;

    require(corpus);
    while (getline(&line, &capacity, corpus) > 0) {
        const size_t size = decode(line);
        uint8_t *input = malloc(size + (size == 0));

        require(input);
        fprintf(stderr, "\rline %u ", ++count);
        LLVMFuzzerTestOneInput(memcpy(input, line, size), size);
        free(input);
    }
    free(line);
    fclose(corpus);
    require(count > 0);
    return 0;
}
