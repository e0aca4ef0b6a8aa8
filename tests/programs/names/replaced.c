/* Puts the file that its argument names in its own place, as a rebuild would. */
#include "use.h"

#include <stdio.h>

static double table[COUNT];

int main(int argc, char **argv)
{
    for (int i = 0; i < 10; i++)
        use(table);
    return argc != 2 || rename(argv[1], argv[0]) != 0;
}
