/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Parses a jitdump, perf's format for a JIT's log of its code. Records have
 * timestamps, so the table of JIT symbols can be advanced to its state at each
 * sample.
 */
#ifndef KC_RUNTIME_PERFMAP_JITDUMP_H
#define KC_RUNTIME_PERFMAP_JITDUMP_H

#include "runtime/perfmap/table.h"

/*
 * The size limit for a debug-info record. Load records have no limit, since
 * their code is skipped.
 */
#define KC_MAX_JITDUMP_LINES_BYTES BIT(24)

/* The parser's state. Zero it to start at the beginning of a file. */
struct kc_jitdump {
	struct kc_jit_table table;
	/*
	 * The range of plausible timestamps, which the caller sets: roughly
	 * from the start of the process until now. A timestamp outside it shows
	 * that the JIT's clock is not that of the samples, CLOCK_MONOTONIC.
	 */
	u64 earliest, latest;
	/*
	 * The JIT uses another clock, so records are applied as soon as they
	 * are read.
	 */
	bool other_clock;
	/* The file is malformed, and the next record cannot be found. */
	bool unreadable;
	u64 bad_records;

	struct kc_buffer input;
	size_t used; /* bytes of @input that have been parsed */
	u64 skip;    /* bytes that kc_jitdump_feed() must still discard */
	u64 time;    /* the timestamp of the last load or move, or 0 */
	bool has_header;
	bool by_v8;
	/* A debug-info record, kept until its code is loaded. */
	struct kc_buffer lines;
};

/* Takes the next bytes of the file, which may end in the middle of a record. */
void kc_jitdump_feed(struct kc_jitdump *dump, const u8 *bytes, size_t size);
/*
 * Applies the records with timestamps up to @time to @dump->table. Returns true
 * if it ran out of input, and needs kc_jitdump_feed() to go on.
 */
bool kc_jitdump_advance(struct kc_jitdump *dump, u64 time);
/*
 * After kc_jitdump_advance() has run out of bytes: whether the input ends with
 * a partial record that is too short to use.
 */
bool kc_jitdump_is_truncated(const struct kc_jitdump *dump);
void kc_jitdump_free(struct kc_jitdump *dump);

#endif
