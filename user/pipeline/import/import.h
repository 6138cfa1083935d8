/* SPDX-License-Identifier: GPL-2.0-only */
/* Loads the files of the perf tool, which need an unwinder and symbols. */
#ifndef KC_PIPELINE_IMPORT_IMPORT_H
#define KC_PIPELINE_IMPORT_IMPORT_H

#include "format/load.h"
#include "symbolize/symbolizer.h"

/* As kc_load(), but also reads perf.data files, and perf script's text. */
int kc_load_or_import(struct kc_loaded *loaded, const char *path,
		      size_t timeline_limit,
		      const struct kc_symbolize_options *options,
		      struct kc_error *error);

#endif
