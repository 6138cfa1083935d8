// SPDX-License-Identifier: GPL-2.0-only
/* The options that choose what to profile. */

#include <ctype.h>
#include <string.h>

#include "base/quantity.h"
#include "cli/options.h"
#include "habits/habits.h"
#include "pipeline/targets.h"

/* With these, "$(pgrep java)" and "1, 2" are lists of ids. */
#define SEPARATORS ", \t\r\n"

static enum kc_exit parse_ids(struct kc_ids *ids, const char *text,
			      const char *what)
{
	char *list __autofree = kc_strdup(text);
	char *rest, *word = strtok_r(list, SEPARATORS, &rest);

	do {
		u64 id;

		if (!word || !kc_parse_number(word, &id) || !id ||
		    id > INT32_MAX)
			return kc_misuse(
				"give a number from ps or pgrep, or several with commas",
				"'%s' is no %s id", word ?: text, what);
		kc_ids_add_once(ids, id);
	} while ((word = strtok_r(NULL, SEPARATORS, &rest)));
	return KC_EXIT_DONE;
}

enum kc_exit kc_take_targets(const struct kc_command_line *line,
			     struct kc_targets *targets)
{
	enum kc_exit status = KC_EXIT_DONE;

	for (int i = 0; i < line->operand_count && !status; i++) {
		const char *word = line->operands[i];

		if (isdigit((u8)*word))
			status = parse_ids(&targets->pids, word, "process");
		else if (line->operand_count == 1 && !kc_asprof_action(word) &&
			 !kc_targets_name_tasks(targets))
			targets->jvm = word;
		else
			status = kc_misuse(
				kc_asprof_action(word) ?:
					"to start a program, put -- before it",
				"'%s' is no option", word);
	}
	return status;
}

KC_SETTER(pids, struct kc_targets, parse_ids(&self->pids, value, "process"))
KC_SETTER(tids, struct kc_targets, parse_ids(&self->tids, value, "thread"))

static enum kc_exit set_name(void *data, const char *value)
{
	struct kc_targets *targets = data;

	if (!*value)
		return kc_misuse("give a program's name, as ps shows it",
				 "--name is empty");
	*kc_vec_add(&targets->names) = value;
	return KC_EXIT_DONE;
}

static enum kc_exit set_group(const struct kc_targets *targets,
			      const char **group, const char *value)
{
	if (kc_targets_group(targets) || !*value)
		return kc_misuse(
			"give one, or a cgroup that holds them all",
			"there must be exactly one cgroup, container or pod");
	*group = value;
	return KC_EXIT_DONE;
}

static enum kc_exit set_pod(void *data, const char *value)
{
	struct kc_targets *targets = data;
	const char *slash = strchr(value, '/');

	if (!slash || slash == value || !slash[1] || strchr(slash + 1, '/'))
		return kc_misuse("give NAMESPACE/NAME, as in default/kafka-0",
				 "'%s' is no pod's full name", value);
	return set_group(targets, &targets->pod, value);
}

KC_SETTER(cgroup, struct kc_targets, set_group(self, &self->cgroup, value))
KC_SETTER(container, struct kc_targets,
	  set_group(self, &self->container, value))
KC_SETTER(all, struct kc_targets, kc_turn_on(&self->all))
KC_SETTER(no_children, struct kc_targets, kc_turn_on(&self->no_children))

const struct kc_option kc_target_options[] = {
	{ "pid", 'p', "N[,N]",
	  "the processes to profile, with their descendants", set_pids },
	{ "tid", 0, "N[,N]", "single threads, with those that they start",
	  set_tids },
	{ "name", 0, "NAME", "the processes of this name, or Java main class",
	  set_name },
	{ "cgroup", 0, "PATH",
	  "all in a cgroup; with --pid, its container's pid", set_cgroup },
	{ "container", 0, "ID", "the same, by the start of a container's id",
	  set_container },
	{ "pod", 0, "NAMESPACE/NAME", "the same, for a Kubernetes pod",
	  set_pod },
	{ "all", 'a', NULL, "every process, kernel threads and interrupts",
	  set_all },
	{ "no-children", 0, NULL, "leave out the targets' child processes",
	  set_no_children },
	{},
};
