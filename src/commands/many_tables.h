// The commands over many tables whose output is not one result at their end.
#pragma once

#include "commands/command.h"

namespace zipchain {

Reply RunWarehouse(const Invocation& call, const RunArguments& given);
Reply RunStatus(const Invocation& call, const StatusArguments& given);
Reply RunErase(const Invocation& call, EraseArguments given);

}  // namespace zipchain
