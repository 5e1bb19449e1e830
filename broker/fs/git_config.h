/* Lets git replace its configuration with nobody asked, as long as nothing in it that could run code changes. */
#pragma once

#include "broker/call/resolve.h"

/* For a rename whose destination asks: carries it out if the change is inert, and else returns CALL_QUESTION. */
int git_replace_config(Call *call, const Target *from, const Target *to);
