/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds the files that processes have loaded, or that a command will. */
#ifndef KC_PROCESS_LIBRARIES_H
#define KC_PROCESS_LIBRARIES_H

#include "base/tasks.h"
#include "process/process.h"

struct kc_file_visitor {
	/* Optional. A file for which this is false is not even opened. */
	bool (*wants)(const char *path);
	/*
	 * Takes over @fd, which is negative if the file cannot be opened.
	 * @access is NULL for a command's files.
	 */
	void (*visit)(struct kc_file_visitor *visitor, int fd, const char *path,
		      struct kc_access *access);
	struct kc_map
		seen; /* each file is visited once; the owner frees this */
};

/* Visits the file of @mapping, if it has one. @mapping may be NULL. */
void kc_visit_mapping(struct kc_file_visitor *visitor,
		      struct kc_process *process,
		      const struct kc_mapping *mapping);
/*
 * Visits the files that @pids have mapped as code. With a @command, visits
 * instead the program that it runs (for a script, its interpreter), and that
 * program's libraries. To list those, it runs the program's dynamic loader,
 * which inherits our environment variables, such as LD_LIBRARY_PATH. The
 * program itself is not run.
 */
void kc_visit_files(struct kc_file_visitor *visitor, const struct kc_ids *pids,
		    const char *command);

#endif
