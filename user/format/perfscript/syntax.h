/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Tells the lines of perf script's text apart. A sample is a heading,
 *
 *     COMM PID/TID [CPU] TIME: PERIOD EVENT: ...
 *
 * and then either a line for each frame, or one frame at the heading's end:
 *
 *     ADDRESS SYMBOL+0xOFFSET (FILE)
 *
 * The option -F can leave out any of these fields, and the text does not say
 * which it has.
 */
#ifndef KC_FORMAT_PERFSCRIPT_SYNTAX_H
#define KC_FORMAT_PERFSCRIPT_SYNTAX_H

#include "format/lines.h"

enum kc_script_kind {
	KC_SCRIPT_HEADING,
	KC_SCRIPT_FRAME,
	KC_SCRIPT_SOURCE, /* "FILE:LINE" of the last frame, from -F +srcline */
	KC_SCRIPT_COMMENT,
	KC_SCRIPT_OTHER_FIELD, /* registers, a mapping and so on */
	KC_SCRIPT_UNKNOWN,
};

/* What a heading lacks is empty or 0. */
struct kc_script_line {
	enum kc_script_kind kind;
	struct kc_slice text;
	/* A frame's line, or the frame at the end of a heading. */
	struct kc_slice frame;
	/* This frame begins a sample that has no heading. */
	bool begins_sample;
	bool has_tab; /* this frame is indented just as perf does it */

	struct kc_slice comm, event;
	u32 pid, tid;
	u32 cpu; /* or KC_NO_CPU */
	u64 time, period;
	bool has_period;
	u64 lost; /* the count in a PERF_RECORD_LOST */
};

/* Zero it, and open @lines. */
struct kc_script_scanner {
	struct kc_line_reader lines;
	enum kc_script_kind last;
	bool is_padded;	  /* runs of spaces have not been squeezed */
	bool in_sample;	  /* no blank line has come since the last heading */
	bool in_header;	  /* within the command line of --header */
	bool has_heading; /* some heading has come */
	bool has_colons;  /* some heading had a time or an event */
};

/* Gives the next line that is not blank. Returns false at the end. */
bool kc_script_next(struct kc_script_scanner *scanner,
		    struct kc_script_line *line);

/* Removes the first word of @text and the blanks after it, and returns it. */
struct kc_slice kc_script_take_word(struct kc_slice *text);
/* Whether all of @text is a hexadecimal number of 64 bits, without "0x". */
bool kc_script_hex(struct kc_slice text, u64 *number);

#endif
