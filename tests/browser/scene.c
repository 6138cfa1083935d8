// SPDX-License-Identifier: GPL-2.0-only
/*
 * scene OUTPUT < SCRIPT: writes a profile whose every sample is known.
 * scene.py writes the script, and describes it.
 */
#include <stdio.h>

#include "base/clock.h"
#include "format/output.h"

#define MAX_FIELDS 8
#define START_CLOCK (1000 * NSEC_PER_SEC)

static u64 number(const char *text)
{
	return strtoull(text, NULL, 10);
}

static void add_frame(struct kc_profile *profile, char **field)
{
	struct kc_frame frame = {
		.kind = number(field[0]),
		.function = kc_intern_function(profile, field[1], field[2]),
		.line = number(field[3]),
		.binary = kc_intern_binary(profile, field[4], NULL),
	};

	kc_intern_frame(profile, &frame);
}

static void add_sample(struct kc_profile *profile, char **field)
{
	struct kc_profile_sample sample = {
		.key = { number(field[0]), number(field[1]), number(field[2]),
			 number(field[5]) },
		.time = START_CLOCK + number(field[3]),
		.duration = number(field[6]),
		.weight = number(field[4]),
	};

	kc_profile_add(profile, &sample);
}

static void add_attribute(struct kc_profile *profile, char **field)
{
	enum kc_value_type type = number(field[2]);

	kc_intern_attribute(profile, number(field[0]), field[1], type,
			    type == KC_VALUE_STRING ?
				    kc_intern_string(profile, field[3]) :
				    number(field[3]));
}

static void obey(struct kc_profile *profile, const char *verb, char **field)
{
	if (!strcmp(verb, "sample"))
		add_sample(profile, field);
	else if (!strcmp(verb, "stack"))
		kc_intern_stack(profile, number(field[0]), number(field[1]));
	else if (!strcmp(verb, "frame"))
		add_frame(profile, field);
	else if (!strcmp(verb, "attribute"))
		add_attribute(profile, field);
	else if (!strcmp(verb, "thread"))
		kc_intern_thread(profile, 1, number(field[0]), field[1],
				 "server");
	else if (!strcmp(verb, "event"))
		kc_intern_event(profile, field[0], number(field[1]),
				number(field[2]), 1);
	else if (!strcmp(verb, "note"))
		kc_profile_note(profile, field[1], "%s", field[0]);
	else if (!strcmp(verb, "target"))
		profile->meta.target = kc_intern_string(profile, field[0]);
	else if (!strcmp(verb, "source"))
		profile->meta.source = kc_intern_string(profile, field[0]);
	else if (!strcmp(verb, "started"))
		profile->meta.start_epoch = number(field[0]);
	else if (!strcmp(verb, "duration"))
		profile->meta.duration = number(field[0]);
	else
		abort();
}

static void read_script(struct kc_profile *profile)
{
	char *line __autofree = NULL;
	size_t capacity = 0;

	while (getline(&line, &capacity, stdin) > 0) {
		char *field[MAX_FIELDS], *rest = line;

		for (int i = 0; i < MAX_FIELDS; i++)
			field[i] = strsep(&rest, "\t\n") ?: "";
		obey(profile, field[0], field + 1);
	}
}

int main(int argc, char **argv)
{
	struct kc_profile *profile __autoprofile =
		kc_profile_create(KC_TIMELINE_LIMIT);
	struct kc_output output __cleanup(kc_output_close) = {};
	const struct kc_format *const *format = kc_formats;
	const struct kc_write_options options = {};
	struct kc_error error;

	while (argc == 2 && *format && !kc_format_suits_path(*format, argv[1]))
		format++;
	if (argc != 2 || !*format)
		abort();
	profile->meta.start_clock = START_CLOCK;
	read_script(profile);
	if (kc_output_open(&output, argv[1], *format, &options, &error) ||
	    kc_output_finish(&output, profile, &error)) {
		fprintf(stderr, "%s\n", error.cause);
		return 1;
	}
	return 0;
}
