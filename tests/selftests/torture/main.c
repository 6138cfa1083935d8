// SPDX-License-Identifier: GPL-2.0-only
/*
 * torture SECONDS [SEED [SCENARIO...]]
 *
 * Shares the time among the scenarios, each of which runs at least one round.
 * It unloads the module, whose file is $KO, and takes CPUs offline: use a
 * guest.
 */
#include <err.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <kselftest.h>

#include "torture.h"

/* A round that takes this long has hung. */
#define ROUND_LIMIT_SECONDS 600

#define SCENARIO_ROW(name) { #name, name },

static const struct scenario {
	const char *name;
	void (*run)(struct round *round);
} scenarios[] = { SCENARIOS(SCENARIO_ROW) };

void round_skip(void)
{
	_exit(KSFT_SKIP);
}

static _Noreturn void run_rounds(const struct scenario *scenario, uint64_t seed,
				 uint64_t length)
{
	struct round round = { .random = seed,
			       .area = pattern_map(AREA_BYTES) };
	uint64_t start = now();
	unsigned int number = 0;

	round.deadline = start + length;
	do {
		alarm(ROUND_LIMIT_SECONDS + length / SEC);
		round_choose_events(&round, number++);
		scenario->run(&round);
		round_disperse(&round);
		while (waitpid(-1, NULL, WNOHANG) > 0)
			;
	} while (now() < round.deadline);
	ksft_print_msg("%u rounds in %.0f s\n", number,
		       (double)(now() - start) / SEC);
	_exit(KSFT_PASS);
}

static void run_scenario(const struct scenario *scenario, uint64_t seed,
			 uint64_t length)
{
	pid_t pid = fork_child();
	int status;

	if (!pid) {
		CHECK(!setpgid(0, 0) && !prctl(PR_SET_CHILD_SUBREAPER, 1));
		run_rounds(scenario, seed, length);
	}
	CHECK(waitpid(pid, &status, 0) == pid);
	kill(-pid, SIGKILL);
	while (wait(NULL) > 0)
		;
	if (WIFEXITED(status) && WEXITSTATUS(status) == KSFT_SKIP)
		ksft_test_result_code(KSFT_SKIP, scenario->name, NULL);
	else
		ksft_test_result(!status, "%s\n", scenario->name);
}

static const struct scenario *find_scenario(const char *name)
{
	for (size_t i = 0; i < LENGTH(scenarios); i++) {
		if (!strcmp(scenarios[i].name, name))
			return &scenarios[i];
	}
	errx(2, "there is no scenario %s", name);
}

int main(int argc, char **argv)
{
	uint64_t seed = argc > 2 ? strtoull(argv[2], NULL, 10) : 1;
	size_t count = argc > 3 ? (size_t)argc - 3 : LENGTH(scenarios);
	uint64_t end;

	if (argc < 2)
		errx(2, "usage: torture SECONDS [SEED [SCENARIO...]]");
	end = now() + strtoull(argv[1], NULL, 10) * SEC;

	CHECK(!prctl(PR_SET_CHILD_SUBREAPER, 1));
	find_usable_sources();
	ksft_print_header();
	ksft_set_plan(count);
	ksft_print_msg("seed %llu\n", (unsigned long long)seed);
	for (size_t i = 0; i < count; i++) {
		uint64_t start = now();

		run_scenario(
			argc > 3 ? find_scenario(argv[3 + i]) : &scenarios[i],
			seed, start < end ? (end - start) / (count - i) : 0);
	}
	ksft_finished();
}
