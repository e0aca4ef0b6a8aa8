/* Its data is made by a library that has no lines: this file again, with LIBRARY defined. */
#include "use.h"

#include <stdlib.h>

struct field {
    double *values;
    double *halo;
};

void field_create(struct field *field);

#ifdef LIBRARY
void field_create(struct field *field)
{
    field->values = malloc(BYTES);
    field->halo = malloc(64);
}
#else
int main(void)
{
    struct field pressure, density;
    field_create(&pressure); /* via: pressure */
    field_create(&density);  /* via: density */
    use(pressure.values);
    use(density.values);
    return 0;
}
#endif
