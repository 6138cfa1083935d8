// SPDX-License-Identifier: GPL-2.0-only
/* Writes reports as text: to a .txt file, or to standard output. */
#include "cli/text.h"

#include <errno.h>
#include <sys/ioctl.h>

#include "base/file.h"
#include "base/quantity.h"
#include "base/text.h"

static void write_text(struct kc_sink *out, const struct kc_profile *profile,
		       const struct kc_write_options *options)
{
	if (options->title) {
		kc_text_add_printable(&out->buffer, options->title,
				      strlen(options->title));
		kc_buffer_add_text(&out->buffer, "\n\n");
	}
	kc_report_everything(&out->buffer, profile, kc_tree_flags_for(options));
}

static void write_diff(struct kc_sink *out, const struct kc_diff *diff,
		       const struct kc_write_options *options)
{
	kc_report_diff(&out->buffer, diff,
		       (struct kc_table_style){ .rows = KC_ALL_ROWS });
}

const struct kc_format kc_format_text = {
	.name = "text",
	.suffixes = { ".txt" },
	.flags = KC_NEEDS_DURATIONS | KC_PLAIN_STACKS,
	.write = write_text,
	.write_diff = write_diff,
};

KC_SETTER(json, struct kc_table_style, kc_turn_on(&self->json))

static enum kc_exit set_limit(void *settings, const char *value)
{
	struct kc_table_style *style = settings;
	u64 rows;

	if (!kc_parse_count(value, &rows))
		return kc_misuse("give rows, or 0 for all; --json has samples",
				 "--limit %s is not a number", value);
	style->rows = rows ?: KC_ALL_ROWS;
	return KC_EXIT_DONE;
}

const struct kc_option kc_table_style_options[] = {
	{ "json", 0, NULL, "print JSON", set_json },
	{ "limit", 'n', "ROWS", "the most rows in a table; 0 for all",
	  set_limit },
	{ "stdio", 0, NULL, NULL, NULL }, /* as in perf */
	{},
};

size_t kc_terminal_width(void)
{
	struct winsize size;

	return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) ? 0 : size.ws_col;
}

enum kc_exit kc_print(const struct kc_buffer *text)
{
	int err = kc_write_all(STDOUT_FILENO, text->bytes, text->size);

	/* EPIPE is no failure, as a reader such as head(1) may exit early. */
	if (!err || err == -EPIPE)
		return KC_EXIT_DONE;
	kc_log("cannot write standard output: %s; send it elsewhere",
	       strerror(-err));
	return KC_EXIT_FAILED;
}
