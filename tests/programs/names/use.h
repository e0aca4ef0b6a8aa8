/* In these programs, a comment "site:" marks each line that allocates large blocks, and lists their names. */
#ifndef NAMES_USE_H
#define NAMES_USE_H

enum {
    COUNT = 1 << 15, /* Doubles in a block. */
    BYTES = COUNT * 8
};

#ifdef __cplusplus
extern "C" {
#endif

/* Keeps the compiler from dropping the block, and gives a sampler something to see. */
void use(void *block);

#ifdef __cplusplus
}
#endif

#endif
