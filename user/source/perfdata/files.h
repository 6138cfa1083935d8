/* SPDX-License-Identifier: GPL-2.0-only */
/* The files and the kernel code that a perf.data file's mappings refer to. */
#ifndef KC_SOURCE_PERFDATA_FILES_H
#define KC_SOURCE_PERFDATA_FILES_H

#include "source/perfdata/data.h"

/*
 * Consumes a string with its NUL, and returns @data's own copy of it. Returns
 * NULL if the string has no end, or is longer than a path can be.
 */
const char *kc_perf_read_text(struct kc_perf_data *data, struct kc_reader *in);

void kc_perf_add_build_id(struct kc_perf_data *data, const char *path,
			  const u8 *id, size_t size);

/* For the survey: takes a record of a mapping or of a kernel symbol. */
void kc_perf_survey_code(struct kc_perf_data *data,
			 const struct perf_event_header *record, u64 time);
/* Ends the survey: gives build ids to the files, and sorts the kernel's code.
 */
void kc_perf_finish_files(struct kc_perf_data *data);

/* Emits a PERF_RECORD_MMAP or MMAP2 to @sink, if it is of a process's code. */
void kc_perf_put_mapping(struct kc_perf_data *data,
			 const struct perf_event_header *record, u64 time,
			 struct kc_record_sink *sink);

#endif
