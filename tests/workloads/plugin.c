// SPDX-License-Identifier: GPL-2.0-only
/* A library for plugins.c. Its builds differ in the name of one function. */
#include "plugin.h"
#include "workload.h"

#ifndef NAME
#define NAME nameless
#endif

static FRAME void NAME(void)
{
	burn(50 * MS);
}

void enter(void)
{
	NAME();
}
