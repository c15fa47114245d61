#include "runner/tools/tool.h"

const tool tool_asv = {.name = "asv"};
