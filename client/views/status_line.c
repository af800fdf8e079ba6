#include "views/status_line.h"

#include <stdio.h>
#include <unistd.h>

#include "base/log.h"
#include "views/screen.h"

#define ERASE_REST "\033[K"

void dg_status_line_show(struct dg_status_line *line, const char *text)
{
    fprintf(stderr, "\r%.*s" ERASE_REST, (int)dg_screen_size(STDERR_FILENO).columns - 1, text);
    line->is_shown = true;
}

void dg_status_line_erase(struct dg_status_line *line)
{
    if (line->is_shown)
        fputs("\r" ERASE_REST, stderr);
    line->is_shown = false;
}

void dg_status_line_log(void *line, const char *text)
{
    dg_status_line_erase(line);
    dg_log("%s", text);
}
