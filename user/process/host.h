/* SPDX-License-Identifier: GPL-2.0-only */
/* The machine that the targets run on, live or replayed. Shared by threads. */
#ifndef KC_PROCESS_HOST_H
#define KC_PROCESS_HOST_H

#include <stdatomic.h>

#include "base/map.h"
#include "elf/binary.h"
#include "process/access.h"
#include "process/facts.h"

/* For the symbols and unwind tables of one file, and of all. */
#define KC_MAX_BINARY_BYTES BIT(29)
#define KC_MAX_TOTAL_BINARY_BYTES BIT(31)

struct kc_host {
	struct kc_journal *journal;   /* set while saving */
	const struct kc_facts *facts; /* set while replaying */
	/*
	 * Set in a run that must not wait for a target: all reads go through
	 * it.
	 */
	struct kc_source *reader;

	atomic_ullong binary_bytes;
	pthread_mutex_t lock;
	struct kc_map binaries; /* by identity; kept as long as the host */
};

/* At most one of @journal and @facts is given. */
void kc_host_init(struct kc_host *host, struct kc_journal *journal,
		  const struct kc_facts *facts);
void kc_host_free(struct kc_host *host);

/* The one shared copy of a binary, and what a replay finds it by. */
struct kc_found {
	struct kc_binary *binary;
	u64 identity;
	int error; /* -EFBIG: over a limit. 0 without a binary: it is not ELF */
};

struct kc_found kc_host_binary_in_file(struct kc_host *host, int fd,
				       struct kc_access *access);
struct kc_found kc_host_vdso(struct kc_host *host);
struct kc_binary *kc_host_saved_binary(struct kc_host *host, u64 identity);

/* Appends /proc/kallsyms. @reading counts the calls, from 0. */
int kc_host_kernel_symbols(struct kc_host *host, u64 reading,
			   struct kc_buffer *out);

#endif
