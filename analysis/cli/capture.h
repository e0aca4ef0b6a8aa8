/** Runs another program for what it prints. */
#ifndef NT_CLI_CAPTURE_H
#define NT_CLI_CAPTURE_H

/**
 * Its stdout and stderr together, to release with nt_free(); never NULL. It is ended if it takes too long.
 * @p prepare, which may be NULL, is called in the child, to set its environment.
 */
char *nt_capture(const char *const *words, void (*prepare)(const void *context), const void *context);

#endif
