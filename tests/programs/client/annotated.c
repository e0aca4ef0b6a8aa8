#include <numatrace.h>

int main(void)
{
    numatrace_phase_begin("the phase");
    numatrace_phase_end("the phase");
    return 0;
}
