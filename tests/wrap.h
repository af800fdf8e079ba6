/* Begins a stand-in for a function, which can still call it as __real_NAME. It takes effect for
 * calls from other files, in targets that are given to dg_wrap in CMake. */
#ifndef DESKGRID_TESTS_WRAP_H
#define DESKGRID_TESTS_WRAP_H

#define WRAP(type, name, ...)        \
    type __real_##name(__VA_ARGS__); \
    type __wrap_##name(__VA_ARGS__); \
    type __wrap_##name(__VA_ARGS__)

#endif
