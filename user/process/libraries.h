/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds the files that a command will load, before it runs. */
#ifndef KC_PROCESS_LIBRARIES_H
#define KC_PROCESS_LIBRARIES_H

#include "process/debug_files.h"

/*
 * Adds to @paths the program that @command runs (for a script, its
 * interpreter), and that program's libraries. To list the libraries, it runs
 * the program's dynamic loader, which inherits our environment variables, such
 * as LD_LIBRARY_PATH. The program itself is not run.
 */
void kc_paths_add_command(struct kc_paths *paths, const char *command);

#endif
