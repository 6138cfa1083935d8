/* SPDX-License-Identifier: GPL-2.0-only */
/* The machine that the targets run on, live or replayed. Shared by threads. */
#ifndef KC_PROCESS_HOST_H
#define KC_PROCESS_HOST_H

#include "base/map.h"
#include "elf/binary.h"
#include "process/access.h"
#include "process/facts.h"

struct kc_host {
	struct kc_journal *journal;   /* set while saving */
	const struct kc_facts *facts; /* set while replaying */

	pthread_mutex_t lock;
	struct kc_map binaries; /* by identity; kept as long as the host */
};

/* At most one of @journal and @facts is given. */
void kc_host_init(struct kc_host *host, struct kc_journal *journal,
		  const struct kc_facts *facts);
void kc_host_free(struct kc_host *host);

/*
 * Each gives the one shared copy of a binary, or NULL if it is not ELF. The
 * first two also give its identity, under which a replay finds it.
 */
struct kc_binary *kc_host_binary_in_file(struct kc_host *host, int fd,
					 struct kc_access *access,
					 u64 *identity);
struct kc_binary *kc_host_vdso(struct kc_host *host, u64 *identity);
struct kc_binary *kc_host_saved_binary(struct kc_host *host, u64 identity);

/* Appends /proc/kallsyms. @reading counts the calls, from 0. */
int kc_host_kernel_symbols(struct kc_host *host, u64 reading,
			   struct kc_buffer *out);

#endif
