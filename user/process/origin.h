/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The origin of another profiler's recording, such as a perf.data file, is the
 * machine that it was made on, as it was then. The recording has samples and
 * mappings, but none of the files that they refer to. So struct kc_host
 * (host.h) asks the origin for those, and the origin gives only files that it
 * can tell to be the recorded ones. The memory of the processes is gone.
 */
#ifndef KC_PROCESS_ORIGIN_H
#define KC_PROCESS_ORIGIN_H

#include "process/process.h"

struct kc_origin {
	/* As kc_host_binary_in_file(), for the file that @mapping mapped. */
	struct kc_found (*binary)(struct kc_origin *origin,
				  const struct kc_mapping *mapping);
	/* The build id of a file that binary() did not find; or NULL or "". */
	const char *(*build_id)(struct kc_origin *origin, const char *path);
	/*
	 * Opens the jitdump that @dump mapped, or the perf map of @pid if @dump
	 * is NULL. Returns a new descriptor, or a negative errno: -ETIME if the
	 * samples' clock is not that of jitdumps.
	 */
	int (*open_jit_file)(struct kc_origin *origin, u32 pid,
			     const struct kc_mapping *dump);
	/*
	 * As kc_host_kernel_symbol(). If the name is unknown, @spec->offset is
	 * relative to the module or to the kernel.
	 */
	void (*kernel_symbol)(struct kc_origin *origin, u64 time,
			      struct kc_symbol_spec *spec);
	/* That of @module, or of the kernel if that is empty; or NULL. */
	const char *(*kernel_build_id)(struct kc_origin *origin,
				       const char *module);
};

#endif
