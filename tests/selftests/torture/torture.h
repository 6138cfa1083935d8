/* SPDX-License-Identifier: GPL-2.0-only */
/* What the scenarios share. A failure ends one through CHECK(). */
#ifndef TORTURE_H
#define TORTURE_H

#include "../lib/session.h"
#include "../lib/target.h"

#define AREA_BYTES (64 * KIB)
#define MAX_CROWD 16

/* One round of a scenario. */
struct round {
	uint64_t random;
	uint64_t deadline; /* of all the scenario's rounds */
	struct kc_event_spec events[KC_MAX_EVENTS];
	size_t nr_events;
	/* Nobody writes here, so a sample must show the pattern. */
	unsigned char *area;
	struct target crowd[MAX_CROWD];
	size_t crowd_size;
};

/* sources.c */

void find_usable_sources(void);
/* Those that @event needs, if any, once the session has its targets. */
int add_probes(struct session *session, const struct kc_event_spec *event,
	       uint32_t id);
/* Gives @round all usable sources or, in each odd round, one of them. */
void round_choose_events(struct round *round, unsigned int number);
/* An event that is hit while a sample copies the stack of body_pattern(). */
struct kc_event_spec nesting_event(const struct round *round);

/* round.c */

uint64_t round_random(struct round *round, uint64_t bound);
_Noreturn void round_skip(void);

/* Adds a target to the crowd, which the end of the round kills. */
struct target round_spawn(struct round *round, target_body *body);
/* The same, with another address than the area's in its mailbox. */
struct target round_spawn_with(struct round *round, target_body *body,
			       void *address);
/* Adds system calls, switches, faults, threads and execs. */
void round_spawn_load(struct round *round);
void round_disperse(struct round *round);

/* Opens a session with the round's events; half allow stackless samples. */
void round_prepare(struct round *round, struct session *session,
		   struct kc_config config);
/* The same, and starts it on the crowd, half of which gets a pointer chain. */
void round_start(struct round *round, struct session *session,
		 struct kc_config config);
/* Reads and checks samples for that long, and at least once. */
void round_read(struct round *round, struct session *session, uint64_t ns);
/* Checks the accounts, and closes. */
void round_end(struct session *session);
/* All three, with the default configuration. */
void round_profile(struct round *round, uint64_t ns);

/* Bodies, whose mailbox starts with the round's area. */
void body_pattern(struct mailbox *box);
void body_ping_pong(struct mailbox *box);
void body_thread_storm(struct mailbox *box);
void body_memory_storm(struct mailbox *box);

/* A thread that sleeps again and again, with its stack in the round's area. */
void *thread_nap_in_pattern(void *area);
/* Gives this process its own copy of each page of @area, by writing to it. */
void area_touch(volatile unsigned char *area);

/* contexts.c */

/* An address that is mostly not in user space, or is at its very end. */
uint64_t random_wild_address(struct round *round);

/* chains.c */

/* A well-formed pointer chain that may read anything, or never end. */
struct kc_chain_spec random_chain(struct round *round);

/* fuse.c */

/* Mounts this program on the file that the mailbox names, and sets its tid. */
void body_fuse_server(struct mailbox *box);

/* Each scenario is a function for one round. */
#define SCENARIOS(X)                   \
	X(every_source_fires)          \
	X(wakeups_from_the_scheduler)  \
	X(wild_stack_pointers)         \
	X(random_chains)               \
	X(tagged_stacks)               \
	X(same_address_two_processes)  \
	X(nested_writers)              \
	X(breakpoints_in_the_module)   \
	X(probes_on_our_own_paths)     \
	X(whole_machine)               \
	X(preempted_probes)            \
	X(dying_targets)               \
	X(short_lived_sleepers)        \
	X(reused_ids)                  \
	X(many_threads)                \
	X(growing_thread_tables)       \
	X(stopped_and_32_bit_targets)  \
	X(frozen_targets)              \
	X(sandboxed_targets)           \
	X(swapped_out_stacks)          \
	X(migrating_stacks)            \
	X(programs_on_an_overlay)      \
	X(programs_on_fuse)            \
	X(changing_descriptors)        \
	X(short_targets_leave_nothing) \
	X(killed_collectors)           \
	X(load_and_unload)             \
	X(flapping_cpus)               \
	X(suspended_machine)           \
	X(forks_across_a_stop)         \
	X(scribbled_mappings)          \
	X(faulting_requests)           \
	X(highest_rates)               \
	X(largest_rings)               \
	X(failing_allocations)         \
	X(fuzzed_requests)             \
	X(fuzzed_netlink)

#define DECLARE_SCENARIO(name) void name(struct round *round);
SCENARIOS(DECLARE_SCENARIO)

#endif
