// SPDX-License-Identifier: GPL-2.0-only
/* Removes arguments that may be secret from a recorded command line. */
#include "profile/arguments.h"

#include "base/text.h"

#define DASHES " -- "
#define KEEP_ARGS " --keep-args "

static bool keeps_arguments(const char *line)
{
	char *padded __autofree = kc_asprintf("%s ", line);
	const char *option = strstr(padded, KEEP_ARGS);
	const char *dashes = strstr(padded, DASHES);

	return option && (!dashes || option < dashes);
}

/*
 * Whether the value of kcollect's @option may be secret, as those of --push*
 * and --label may. Prefixes are matched, since getopt accepts abbreviations.
 */
static bool has_private_value(const char *option)
{
	return kc_starts_with(option, "--push") ||
	       kc_starts_with(option, "--la");
}

/*
 * Appends the options in @words, with each value that may be secret replaced by
 * "...". A value may contain spaces, so all words up to the next option are
 * dropped.
 */
static void add_options(struct kc_buffer *out, char *words)
{
	bool in_value = false;

	for (const char *gap = ""; words; gap = " ") {
		const char *word = strsep(&words, " ");

		if (in_value && word[0] != '-')
			continue;
		in_value = has_private_value(word);
		if (in_value)
			kc_buffer_printf(out, "%s%.*s ...", gap,
					 (int)strcspn(word, "="), word);
		else
			kc_buffer_printf(out, "%s%s", gap, word);
	}
}

static bool has_keep_args(char *const *words)
{
	for (; *words && strcmp(*words, "--") != 0; words++)
		if (!strcmp(*words, "--keep-args"))
			return true;
	return false;
}

void kc_redact_words(struct kc_buffer *out, char *const *words)
{
	bool keeps = has_keep_args(words);

	for (; *words && strcmp(*words, "--") != 0; words++) {
		size_t name = strcspn(*words, "=");

		if (keeps || !has_private_value(*words)) {
			kc_buffer_printf(out, " %s", *words);
			continue;
		}
		kc_buffer_printf(out, " %.*s ...", (int)name, *words);
		if (!(*words)[name] && words[1])
			words++;
	}
}

void kc_redact_cmdline(struct kc_buffer *out, struct kc_buffer *cmdline)
{
	char *text = (char *)kc_buffer_text(cmdline);
	char **words __autofree = kc_calloc(cmdline->size + 2, sizeof(*words));
	size_t count = 0, dashes = 1;

	for (size_t at = 0; at < cmdline->size; at += strlen(text + at) + 1)
		words[count++] = text + at;
	kc_buffer_add_text(out, text);
	kc_redact_words(out, words + 1);
	while (dashes < count && strcmp(words[dashes], "--") != 0)
		dashes++;
	if (dashes + 1 >= count)
		return;
	if (!has_keep_args(words + 1))
		count = dashes + 2;
	while (dashes < count)
		kc_buffer_printf(out, " %s", words[dashes++]);
}

/*
 * Appends @line, the command line in a saved profile, without the option values
 * that may be secret and without the profiled program's arguments. @line is one
 * string, so a space need not be the end of an argument.
 */
static void redact_stored_line(struct kc_buffer *out, const char *line)
{
	const char *dashes = strstr(line, DASHES);
	const char *program = dashes ? dashes + strlen(DASHES) : NULL;
	char *options __autofree = dashes ? kc_strndup(line, dashes - line) :
					    kc_strdup(line);

	add_options(out, options);
	if (program)
		kc_buffer_printf(out, DASHES "%.*s", (int)strcspn(program, " "),
				 program);
}

/*
 * Whether @target, the description of what was profiled, is a command that
 * kcollect started. @line is kcollect's own command line.
 */
static bool is_command(const char *target, const char *line)
{
	char *start __autofree =
		kc_asprintf(DASHES "%.*s", (int)strcspn(target, " "), target);

	if (strstr(line, start))
		return true;
	/*
	 * A started command normally follows " -- " in @line. But it may be
	 * missing there if @line was truncated, or is "(several)" because
	 * profiles with different command lines were merged. In those cases
	 * take @target for a command, unless it reads like a process, thread or
	 * cgroup.
	 */
	if (strcmp(line, "(several)") != 0 && !kc_ends_with(line, "..."))
		return false;
	return strcmp(target, "all processes") != 0 &&
	       !kc_starts_with(target, "cgroup ") &&
	       !strstr(target, " (pid ") && !strstr(target, " (tid ");
}

void kc_redact_profile(struct kc_profile *profile)
{
	struct kc_meta *meta = &profile->meta;
	const char *line = kc_string(profile, meta->command);
	char *target __autofree = kc_strdup(kc_string(profile, meta->target));
	KC_BUFFER(redacted);

	if (keeps_arguments(line))
		return;
	if (is_command(target, line))
		target[strcspn(target, " ")] = '\0';
	redact_stored_line(&redacted, line);
	meta->command = kc_intern_string(profile, kc_buffer_text(&redacted));
	meta->target = kc_intern_string(profile, target);
}
