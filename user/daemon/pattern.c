// SPDX-License-Identifier: GPL-2.0-only
/*
 * Expands patterns of file names, such as "kcollect-%n-%t.html", and reads the
 * time (%t) back from a name.
 */
#include "daemon/pattern.h"

#include <sys/utsname.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"

#define NO_PATTERN "'%s' is no pattern for the names of files"
#define SECONDS_FORMAT "%Y%m%dT%H%M%S"
#define TWO_DIGITS "[0-9][0-9]"
#define SIX_DIGITS TWO_DIGITS TWO_DIGITS TWO_DIGITS
#define ANY_TIME TWO_DIGITS SIX_DIGITS "T" SIX_DIGITS "." TWO_DIGITS "[0-9]Z"

static void add_literal(struct kc_buffer *out, const char *text, bool for_glob)
{
	for (; *text; text++) {
		if (for_glob && strchr("*?[\\", *text))
			kc_buffer_add_byte(out, '\\');
		kc_buffer_add_byte(out, *text);
	}
}

char *kc_pattern_path(const struct kc_pattern *pattern, u64 epoch)
{
	struct utsname system = {};
	KC_BUFFER(out);

	uname(&system);
	for (const char *at = pattern->text; *at; at++) {
		bool is_code = *at == '%';

		at += is_code;
		if (is_code && *at == 't' && epoch)
			kc_sprint_utc(&out, SECONDS_FORMAT, epoch);
		else if (is_code && *at == 't')
			kc_buffer_add_text(&out, ANY_TIME);
		else if (is_code && *at == 'p')
			kc_buffer_printf(&out, "%u", pattern->pid);
		else if (is_code && *at != '%')
			add_literal(&out,
				    *at == 'n' ? pattern->session :
						 system.nodename,
				    !epoch);
		else
			add_literal(&out, (char[]){ *at, '\0' }, !epoch);
	}
	return kc_strdup(kc_buffer_text(&out));
}

static int check_code(const struct kc_pattern *pattern, const char *code,
		      struct kc_error *error)
{
	const char *remedy = NULL;

	if (*code == '{')
		remedy = "let the shell expand a variable, as $NAME";
	else if (*code == 'n' && (code[1] == '{' || !pattern->session))
		remedy =
			"%n is the session's name in 'kcollect start'; for a series, use %t";
	else if (*code == 'p' && !pattern->pid)
		remedy = "%p needs one running process as the target";
	else if (!*code || !strchr("tpnh%", *code))
		remedy =
			"the codes are %t, %p, %n and %h, and %% is a percent sign";
	return remedy ?
		       kc_fail_usage(error, remedy, NO_PATTERN, pattern->text) :
		       0;
}

static int check_codes(const struct kc_pattern *pattern, struct kc_error *error)
{
	for (const char *at = strchr(pattern->text, '%'); at;
	     at = strchr(at + 2, '%')) {
		int err = check_code(pattern, at + 1, error);

		if (err)
			return err;
	}
	return 0;
}

int kc_pattern_check_series(const struct kc_pattern *pattern,
			    struct kc_error *error)
{
	int err = check_codes(pattern, error);
	const char *at = strchr(pattern->text, '%');

	if (err)
		return err;
	while (at && at[1] != 't')
		at = strchr(at + 2, '%');
	if (at && !strchr(at, '/'))
		return 0;
	return kc_fail_usage(error, "put %t for the time in its last part",
			     NO_PATTERN, pattern->text);
}

char *kc_pattern_expand(struct kc_pattern pattern, const char *name, u64 epoch,
			struct kc_error *error)
{
	const char *at = strchr(name, '%');

	while (at && !(at[1] && strchr("tpnh{", at[1])))
		at = strchr(at + 1, '%');
	if (!at)
		return kc_strdup(name);
	pattern.text = name;
	if (check_codes(&pattern, error))
		return NULL;
	return kc_pattern_path(&pattern, epoch);
}

u64 kc_pattern_time(const struct kc_pattern *pattern, const char *path)
{
	/*
	 * To find where the time begins in a path, expand the pattern for two
	 * times whose years differ in the first digit, and see where the
	 * results first differ.
	 */
	char *early __autofree = kc_pattern_path(pattern, 1);
	char *late __autofree = kc_pattern_path(pattern, BIT(60));
	const char *at = early;
	struct tm parts = {};

	for (const char *other = late; *path && *at == *other; at++, other++)
		path++;
	at = strptime(path, SECONDS_FORMAT ".", &parts);
	return at ? timegm(&parts) * NSEC_PER_SEC +
			       strtoul(at, NULL, 10) * NSEC_PER_MSEC :
		    0;
}
