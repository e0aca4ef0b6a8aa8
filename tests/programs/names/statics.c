/* Data of each kind that has a symbol. */
#include "use.h"

#include <stdio.h>

__asm__(".globl absolute\n.type absolute, @object\n.size absolute, 0x7fffffff\n.set absolute, 0x10");

double exported[COUNT];                        /* declared: exported */
static double file_local[COUNT];               /* declared: file_local */
static const double constant[COUNT] = {1};     /* declared: constant */
static _Thread_local double per_thread[COUNT]; /* declared: per_thread */

int main(void)
{
    static double function_local[COUNT]; /* declared: function_local */
    use(exported);
    use(file_local);
    use((void *)constant);
    use(per_thread);
    use(function_local);
    return fflush(stdout);
}
