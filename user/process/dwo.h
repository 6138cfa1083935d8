/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds the .dwo file that has one unit of a binary's split DWARF. */
#ifndef KC_PROCESS_DWO_H
#define KC_PROCESS_DWO_H

#include "elf/lines.h"
#include "process/host.h"

struct kc_dwo_search {
	const struct kc_binary *binary;
	struct kc_dwo_link link;
	/*
	 * Called with the contents of each candidate file, until it returns
	 * true. The callback must check that the file has the unit @link.id.
	 */
	bool (*offer)(struct kc_dwo_search *search,
		      const struct kc_buffer *dwo);
};

/*
 * Returns whether @search->offer accepted a file. This uses kc_host_home()
 * (host.h), so only the thread that symbolizes frames may call it.
 * @search->offer may invalidate the strings of @search->link, since they are
 * not read after its first call.
 */
bool kc_dwo_search_run(struct kc_dwo_search *search, struct kc_host *host);

#endif
