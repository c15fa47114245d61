#include "runner/tools/tool.h"

const tool tool_python = {"python"};
