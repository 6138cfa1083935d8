// SPDX-License-Identifier: GPL-2.0-only
/* kcollect doctor: what this host lacks, and the commands that fix it. */
#include <limits.h>
#include <sys/stat.h>

#include "base/quantity.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/text.h"
#include "doctor/doctor.h"
#include "report/json.h"

#define JSON_VERSION 1
#define ROW "%-8s %-12s "

struct settings {
	const char *root;
	u64 pid;
	bool json;
};

static const char *const verdicts[] = {
	[KC_VERDICT_OK] = "ok",
	[KC_VERDICT_NOTE] = "note",
	[KC_VERDICT_WARNING] = "warning",
	[KC_VERDICT_PROBLEM] = "problem",
};

static enum kc_exit set_pid(void *data, const char *value)
{
	struct settings *settings = data;

	if (settings->pid || !kc_parse_number(value, &settings->pid) ||
	    !settings->pid || settings->pid > INT_MAX)
		return kc_misuse("give one, as ps shows it",
				 "'%s' is not the id of a single process",
				 value);
	return KC_EXIT_DONE;
}

KC_SETTER(json, struct settings, kc_turn_on(&self->json))

static enum kc_exit set_root(void *data, const char *value)
{
	char *proc __autofree =
		kc_asprintf("%s/proc/sys/kernel/osrelease", value);
	struct settings *settings = data;
	struct stat status;

	if (stat(proc, &status))
		return kc_misuse(
			"give a folder with a host's proc, sys, dev, etc and lib",
			"there is no %s", proc);
	settings->root = value;
	return KC_EXIT_DONE;
}

static const struct kc_option doctor_options[] = {
	{ "pid", 'p', "N", "also check this process's symbols and runtime",
	  set_pid },
	{ "json", 0, NULL, "print JSON", set_json },
	{ "root", 0, "DIR", "check the host whose files are in this folder",
	  set_root },
	{},
};

static void add_line(struct kc_buffer *out, const char *text)
{
	kc_text_add_printable(out, text, strlen(text));
	kc_buffer_add_byte(out, '\n');
}

static void write_text(struct kc_buffer *out,
		       const struct kc_doctor_findings *findings)
{
	kc_vec_for_each(finding, findings) {
		kc_buffer_printf(out, ROW, verdicts[finding->verdict],
				 finding->check);
		add_line(out, finding->text);
		if (!finding->command)
			continue;
		kc_buffer_printf(out, ROW "$ ", "", "");
		add_line(out, finding->command);
	}
}

static void write_json(struct kc_buffer *out,
		       const struct kc_doctor_findings *findings)
{
	kc_json_open(out, NULL, '{');
	kc_json_number(out, "version", JSON_VERSION);
	kc_json_open(out, "findings", '[');
	kc_vec_for_each(finding, findings) {
		kc_json_open(out, NULL, '{');
		kc_json_text(out, "check", finding->check);
		kc_json_text(out, "id", finding->id);
		kc_json_text(out, "verdict", verdicts[finding->verdict]);
		kc_json_text(out, "text", finding->text);
		if (finding->command)
			kc_json_text(out, "command", finding->command);
		kc_json_close(out, '}');
	}
	kc_json_close(out, ']');
	kc_json_close(out, '}');
	kc_buffer_add_byte(out, '\n');
}

static bool has_problem(const struct kc_doctor_findings *findings)
{
	kc_vec_for_each(finding, findings)
		if (finding->verdict == KC_VERDICT_PROBLEM)
			return true;
	return false;
}

enum kc_exit kc_command_doctor(int argc, char **argv)
{
	struct settings settings = { .root = "" };
	struct kc_command_line line = {
		.name = "doctor",
		.usage =
			"Usage: kcollect doctor [--pid N] [--json]\n\n"
			"Checks this host, and prints the command that fixes each problem. It changes\n"
			"nothing itself.",
		.groups = { { doctor_options, &settings } },
	};
	enum kc_exit status = kc_parse_options_only(&line, argc, argv);
	struct kc_doctor_findings findings __cleanup(
		kc_doctor_findings_free) = {};
	struct kc_error error;
	KC_BUFFER(out);

	if (status)
		return status;
	if (kc_doctor_run(settings.root, settings.pid, &findings, &error))
		return kc_complain(&error);
	if (settings.json)
		write_json(&out, &findings);
	else
		write_text(&out, &findings);
	status = kc_print(&out);
	return has_problem(&findings) ? KC_EXIT_FAILED : status;
}
