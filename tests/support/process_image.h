/** A process image for the decoder and the unwinder, of this process or of a child that it forked. */
#ifndef NT_SUPPORT_PROCESS_IMAGE_H
#define NT_SUPPORT_PROCESS_IMAGE_H

#include "decode/process_image.h"

#include <sys/types.h>

struct nt_process_image nt_test_image_of(pid_t process);

#endif
