/** The one thread that we add to a process. It alone opens files, decodes samples and writes the journal. */
#ifndef NT_RUNTIME_COLLECTOR_H
#define NT_RUNTIME_COLLECTOR_H

/** The thread's body. @p setup is the process's struct nt_setup. It reads the mailbox until NT_LETTER_END. */
void *nt_collector_run(void *setup);

#endif
