/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The file that the option --save-raw writes, from which a recording can be
 * replayed: sixteen bytes of magic, then records (struct kc_record).
 */
#ifndef KC_RECORD_RAWFILE_H
#define KC_RECORD_RAWFILE_H

#include <pthread.h>

#include "base/error.h"
#include "record/record.h"

#define KC_RAW_MAGIC "kcollect raw 1\n"

/*
 * Appends records to a --save-raw file. Any thread may write. After a failure,
 * all later records are dropped.
 */
struct kc_raw_writer {
	pthread_mutex_t lock;
	struct kc_buffer pending;
	int fd;
	int error;
};

/* Begins a new file on @fd, which the caller still owns. */
void kc_raw_writer_init(struct kc_raw_writer *writer, int fd);
void kc_raw_write(struct kc_raw_writer *writer, const struct kc_record *record);
/*
 * Flushes the writer. Returns 0, or its first failure as a negative errno.
 * Later writes are dropped.
 */
int kc_raw_writer_finish(struct kc_raw_writer *writer);

struct kc_raw_file {
	const u8 *bytes; /* the whole file, mapped; 8-byte aligned */
	size_t size;
};

int kc_raw_open(struct kc_raw_file *file, const char *path,
		struct kc_error *error);
void kc_raw_close(struct kc_raw_file *file);

/*
 * Returns each valid record in turn, and then NULL. Start @position at 0. If
 * @position is less than the file's size after the NULL, the file is damaged at
 * that offset.
 */
const struct kc_record *kc_raw_next(const struct kc_raw_file *file,
				    size_t *position);

#endif
