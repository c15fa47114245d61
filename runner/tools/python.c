#include "runner/tools/tool.h"

const tool tool_python = {.name = "python"};
