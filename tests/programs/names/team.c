/* Each thread of a team has its own buffer, and all of them live at once. */
#include "use.h"

#include <stdlib.h>

int main(void)
{
#pragma omp parallel num_threads(3)
    {
        double *buffer = malloc(BYTES); /* site: buffer */
        use(buffer);
#pragma omp barrier
        free(buffer);
    }
    return 0;
}
