/** What the source text says of an allocating call. */
#ifndef NT_SYMBOLS_SOURCE_VERDICT_H
#define NT_SYMBOLS_SOURCE_VERDICT_H

#include "symbols/source.h"

/** A run of tokens. Empty if `first` is NULL. */
struct nt_phrase {
    const struct nt_token *first;
    const struct nt_token *end;
};

/** What was called, as far as the places further in tell. */
enum nt_callee_kind {
    NT_CALLEE_ALLOCATOR, /**< Or a wrapper of one. */
    NT_CALLEE_CONTAINER, /**< Of the C++ library. */
    NT_CALLEE_SUBSCRIPT, /**< Such a container's operator[]. */
    NT_CALLEE_OTHER,     /**< It allocates for itself, unless its name in the source says otherwise. */
};

struct nt_call_site {
    const struct nt_source *source;
    struct nt_position position;
    uint32_t function_line; /**< Where the calling function begins; 0 if unknown, or in another file. */
    enum nt_callee_kind callee;
    int outlet;            /**< The callee's. */
    bool counts_registers; /**< The outlet comes from machine code, where `this` is an argument. */
};

enum nt_wrapper_verdict {
    NT_WRAPPER_UNKNOWN,
    NT_WRAPPER_CERTAIN, /**< Whatever bookkeeping its machine code shows. */
    NT_WRAPPER_YES,
    NT_WRAPPER_UNLIKELY, /**< Machine code knows better, if there is any of its own. */
    NT_WRAPPER_NO,
};

/** What the block is assigned to. */
struct nt_phrase nt_c_variable(const struct nt_call_site *site);

/** The name of the function or macro that is called, or NULL. */
const struct nt_token *nt_c_called_name(const struct nt_call_site *site);

/** The variable that is argument @p index of that call. */
struct nt_phrase nt_c_argument(const struct nt_call_site *site, size_t index);

/** The variable whose method is called. */
struct nt_phrase nt_c_receiver(const struct nt_call_site *site);

/** The variable that a constructor without arguments is called for, as in "Grid fine;". */
struct nt_phrase nt_c_declared(const struct nt_call_site *site);

/** Whether the calling function returns its @p variable; with NULL, the result of the call. */
bool nt_c_returns(const struct nt_call_site *site, const char *variable);

/** Whether the calling function is a wrapper; if so, sets its @p outlet. */
enum nt_wrapper_verdict nt_c_wrapper(const struct nt_call_site *site, int *outlet);

/** The ALLOCATE statements that share a line, or several by continuation. */
struct nt_fortran_allocation {
    NT_VEC(struct nt_phrase) variables; /**< In the order of their allocation. */
    uint32_t first_line;
    uint32_t last_line;
};

/** Also gives the one variable that a call of a wrapper, or an assignment from one, allocates. */
void nt_fortran_variables(const struct nt_call_site *site, struct nt_fortran_allocation *allocation);

/** The variable that the site's outlet stands for in a CALL, or that a function's result is assigned to. */
struct nt_phrase nt_fortran_owner(const struct nt_call_site *site);

/** The CALL statements of one procedure, in another. */
struct nt_fortran_calls {
    const char *name; /**< The shortest by which they call it, which may be generic. */
    NT_VEC(uint32_t) lines;
};

/** Lists those of @p callee in the calling procedure. */
void nt_fortran_list_calls(const struct nt_call_site *site, const char *callee,
                           struct nt_fortran_calls *calls);

/** Whether the site's line has a CALL, and is not its procedure's last; see call_line.h. */
bool nt_fortran_line_is_certain(const struct nt_call_site *site);

/** The outlet of the calling procedure that @p variable is. */
int nt_fortran_outlet(const struct nt_call_site *site, const char *variable);

enum nt_wrapper_verdict nt_fortran_wrapper(const struct nt_call_site *site, int *outlet);

#endif
