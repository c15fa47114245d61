#include "runner/tools/tool.h"

const tool tool_catch2 = {.name = "catch2"};
