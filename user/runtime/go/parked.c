// SPDX-License-Identifier: GPL-2.0-only
/*
 * Reads the stacks and wait reasons of parked goroutines, those that are on no
 * thread, from the live process. A poll is one pass over runtime.allgs, Go's
 * slice of all its g structs (goroutines). See parked.h.
 */
#include "runtime/go/parked.h"

#include "runtime/go/labels.h"
#include "runtime/go/switch.h"

/* With more goroutines than this, a poll reads about this many, at random. */
#define GOROUTINES_PER_POLL 256
#define MAX_GOROUTINES BIT(28)
#define MAX_STACK_BYTES 65536
/* Reading this much of a stack costs about as much as one more goroutine. */
#define STACK_BYTES_PER_TASK 4096
#define MAX_REASON_BYTES 64
#define MAX_SEARCHES 16
#define TRIES 3
#define MAIN_GOROUTINE_ID 1
/* The text of wait reason 1, by which the table of reasons is recognized. */
#define FIRST_REASON "GC assist marking"

/* The values of g.atomicstatus that a parked goroutine can have. */
enum status {
	RUNNABLE = 1,
	WAITING = 4,
	PREEMPTED = 9,
	LEAKED = 10,
};

struct slice {
	u64 items, length, capacity;
};

struct poll {
	struct kc_go_memory memory;
	struct kc_go_program *program;
	struct kc_go_parked *parked;
	struct kc_unwinder *unwinders;
	struct kc_parked_sink *sink;
	struct kc_buffer stack, labels;
	/* One goroutine is read out of every @stride. */
	u32 stride;
	u32 cost; /* the work so far, where reading one goroutine counts as 1 */
};

static bool read_allgs(struct kc_go_memory *memory, u64 address,
		       struct slice *all)
{
	return memory->read(memory, address, all, sizeof(*all)) &&
	       all->length && all->length <= all->capacity &&
	       all->capacity <= MAX_GOROUTINES;
}

static bool is_allgs(struct kc_go_program *program, u64 address)
{
	struct kc_go_memory *memory = &program->memory;
	struct slice all;
	struct kc_go_g g;

	return read_allgs(memory, address, &all) &&
	       kc_go_read_g(&program->layout, memory,
			    kc_go_word(memory, all.items), &g) &&
	       g.id == MAIN_GOROUTINE_ID;
}

/* Returns the text of @reason for the caller to free, or NULL. */
static char *read_reason(struct kc_go_memory *memory, u64 table, u32 reason)
{
	u64 header[2];
	KC_BUFFER(text);

	if (!table ||
	    !memory->read(memory, table + reason * sizeof(header), header,
			  sizeof(header)) ||
	    !header[1] || header[1] > MAX_REASON_BYTES ||
	    !kc_go_add_string(memory, header, MAX_REASON_BYTES, &text))
		return NULL;
	return kc_strdup((char *)text.bytes);
}

static bool is_reason_table(struct kc_go_program *program, u64 address)
{
	char *text __autofree = read_reason(&program->memory, address, 1);

	return text && !strcmp(text, FIRST_REASON);
}

/*
 * A program that has just started has no goroutine yet, so a failed search is
 * repeated at the next call, up to MAX_SEARCHES times in all.
 */
bool kc_go_find_goroutines(struct kc_go_parked *parked,
			   struct kc_go_program *program)
{
	if (parked->allgs || parked->searches >= MAX_SEARCHES)
		return parked->allgs;
	parked->searches++;
	parked->allgs =
		kc_go_find_referenced(program, KC_GO_USES_ALLGS, is_allgs);
	parked->wait_reasons = kc_go_find_referenced(
		program, KC_GO_USES_WAIT_REASONS, is_reason_table);
	return parked->allgs;
}

/*
 * Reads the live process, after adding 1 ns to process->time, the timestamp of
 * the read. A recording saves each page that was read, with that timestamp, so
 * that a replay of the recording can look the page up. With a distinct time for
 * each read, a replay sees a goroutine change between the same two reads as the
 * live run did.
 */
static bool read_in_order(struct kc_go_memory *memory, u64 address, void *out,
			  size_t size)
{
	struct kc_go_program *program =
		container_of(memory, struct poll, memory)->program;

	program->process->time++;
	return program->memory.read(&program->memory, address, out, size);
}

/*
 * Whether @g is on no thread, and has a stack to unwind. The status is not
 * enough: Go's GC marks a goroutine as waiting while the goroutine is still on
 * its thread (g->m), doing GC work.
 */
static bool is_parked(const struct kc_go_g *g)
{
	return !g->m && kc_go_is_on_stack(g, g->saved_sp) &&
	       (g->status == RUNNABLE || g->status == WAITING ||
		g->status == PREEMPTED || g->status == LEAKED);
}

static const char *reason_of(struct poll *poll, const struct kc_go_g *g)
{
	char **text =
		&poll->parked->reasons[g->wait_reason % KC_GO_WAIT_REASONS];

	if (g->status == RUNNABLE || g->status == PREEMPTED)
		return "runnable";
	if (!*text)
		*text = read_reason(&poll->memory, poll->parked->wait_reasons,
				    g->wait_reason);
	return *text;
}

/*
 * Copies the stack and labels of the goroutine at @address into @poll. @g is an
 * earlier read of that goroutine. Returns false if the stack cannot be read, or
 * if the goroutine no longer matches @g, and so may have run during the copy.
 */
static bool copy_goroutine(struct poll *poll, u64 address,
			   const struct kc_go_g *g)
{
	const struct kc_go_layout *layout = &poll->program->layout;
	size_t size = min(g->stack_high - g->saved_sp, (u64)MAX_STACK_BYTES);
	struct kc_go_g after;

	poll->cost += size / STACK_BYTES_PER_TASK;
	poll->stack.size = 0;
	poll->labels.size = 0;
	kc_go_read_labels(layout, &poll->memory, g->labels, &poll->labels);
	return read_in_order(&poll->memory, g->saved_sp,
			     kc_buffer_extend(&poll->stack, size), size) &&
	       kc_go_read_g(layout, &poll->memory, address, &after) &&
	       !memcmp(g, &after, sizeof(after));
}

/* Unwinds the copied stack, by making up a sample that holds it. */
static enum kc_step unwind(struct poll *poll, const struct kc_go_g *g)
{
	struct kc_user_regs *regs __autofree =
		kc_calloc(1, sizeof(*regs) + KC_MAX_REGS * sizeof(u64));
	struct kc_range stack = { g->saved_sp, poll->stack.size,
				  poll->stack.bytes };
	struct kc_sample head = { .pid = poll->program->process->pid };
	struct kc_sample_view view = { &head, .regs = regs,
				       .memory = { &stack, 1 } };
	struct kc_walk *walk = poll->sink->walk;

	regs->abi = poll->program->is_arm64 ? KC_REGS_ARM64 : KC_REGS_X86_64;
	regs->count = KC_MAX_REGS;
	if (stack.length < g->stack_high - g->saved_sp)
		head.header.flags = KC_SAMPLE_STACK_CUT;
	kc_walk_start(walk, poll->sink->rules, &view);
	kc_go_resume(walk, g);
	return kc_unwind(walk, poll->unwinders);
}

static void poll_goroutine(struct poll *poll, u64 address)
{
	struct kc_parked_task task = { "goroutines", .labels = &poll->labels,
				       .count = poll->stride };
	struct kc_go_g g;

	for (int i = 0; i < TRIES; i++) {
		poll->cost++;
		if (!kc_go_read_g(&poll->program->layout, &poll->memory,
				  address, &g) ||
		    !is_parked(&g))
			return;
		if (!copy_goroutine(poll, address, &g))
			continue;
		task.reason = reason_of(poll, &g);
		task.end = unwind(poll, &g);
		poll->sink->take(poll->sink, &task);
		return;
	}
}

u32 kc_go_poll(struct kc_go_parked *parked, struct kc_go_program *program,
	       struct kc_unwinder *unwinders, struct kc_parked_sink *sink)
{
	struct poll poll = {
		.memory = { read_in_order },
		.program = program,
		.parked = parked,
		.unwinders = unwinders,
		.sink = sink,
	};
	struct slice all;

	if (!read_allgs(&poll.memory, parked->allgs, &all))
		return 0;
	poll.stride = (all.length - 1) / GOROUTINES_PER_POLL + 1;
	parked->polls++;
	/*
	 * Choose one goroutine at random from each group of @stride. A fixed
	 * step could keep missing one kind of goroutine, since programs start
	 * goroutines in repeating patterns.
	 */
	for (u64 first = 0; first < all.length; first += poll.stride) {
		u64 i = first +
			kc_hash_u64(parked->polls << 32 | first) % poll.stride;

		if (i < all.length)
			poll_goroutine(&poll,
				       kc_go_word(&poll.memory,
						  all.items + i * sizeof(u64)));
	}
	kc_buffer_free(&poll.stack);
	kc_buffer_free(&poll.labels);
	return poll.cost;
}

void kc_go_parked_free(struct kc_go_parked *parked)
{
	for (size_t i = 0; i < KC_GO_WAIT_REASONS; i++)
		free(parked->reasons[i]);
}
