/* Its kernels run as they are, on the stand-in's clocks. */
#include "program.h"

#define EXTRA_PERCENT standin::setting("STANDIN_EXTRA_PERCENT", 0)
#include "../../gpu/harness/known_duration.cu"
