/**
 * The lock under which a run is unified. flock() alone would not do, since cluster file systems may lack it
 * or keep it within a host. So the holder also keeps a symbolic link fresh, which others take over when it is
 * not.
 */
#ifndef NT_MERGE_LOCK_H
#define NT_MERGE_LOCK_H

#include "base/error.h"

struct nt_lock;

/** Never waits: sets @p *lock to NULL if another process holds it, or if @p journals is gone. */
bool nt_lock_try(const char *journals, struct nt_lock **lock, struct nt_error *error);
void nt_lock_release(struct nt_lock *lock);

#endif
