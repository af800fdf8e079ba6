#include "embedded.h"

#include "work/process.h"

#define EMBED(symbol, path)                                                           \
    __asm__(".pushsection .rodata\n" #symbol "_start: .incbin \"" path "\"\n" #symbol \
            "_end:\n.popsection");                                                    \
    extern const char symbol##_start[], symbol##_end[];

EMBED(worker, WORKER_PATH)
EMBED(loader, LOADER_PATH)
#define LIBRARY(symbol, name, path) EMBED(symbol, path)
#include "libraries.inc"
#undef LIBRARY

const struct dg_embedded dg_embedded_worker = {DG_WORKER_NAME, worker_start, worker_end};

const struct dg_embedded dg_embedded_glibc[] = {
    {DG_LOADER_NAME, loader_start, loader_end},
#define LIBRARY(symbol, name, path) {name, symbol##_start, symbol##_end},
#include "libraries.inc"
    {0},
};
