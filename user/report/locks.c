// SPDX-License-Identifier: GPL-2.0-only
/*
 * The locks view of 'kcollect report': which locks were contended, who waited
 * for them and where, who held them, and what the holder was doing.
 *
 * A @total is the id of a row of kc_profile.totals, which sums the waits that
 * have the same thread, stack and attributes. The name_*() functions append the
 * key by which kc_split() groups totals; see grouping.h.
 */
#include "report/call_site.h"
#include "report/grouping.h"
#include "report/json.h"

#define LOCK_ROWS 10
#define ADDRESS_WIDTH 18
#define AMBIGUOUS UINT32_MAX

/* The context for printing one lock's row. */
struct entry {
	struct kc_printer *printer;
	const struct kc_grouping *grouping;
	const struct kc_group *lock;
};

/*
 * Some waits do not identify their lock, and have only a clue to it: their call
 * site, or a Java monitor's address without its class. If exactly one
 * identified lock has the same clue, the wait is attributed to that lock.
 * format/html/viewer/waits.js has the same rules.
 */
struct lock_grouping {
	struct kc_grouping grouping;
	struct kc_strings clues;
	/*
	 * For each clue: a total whose identified lock has that clue, or
	 * AMBIGUOUS if several locks have it.
	 */
	KC_VEC(u32) matches;
};

static u64 address_of(const struct kc_grouping *grouping, u32 total)
{
	return kc_number_of(grouping, total, KC_LOCK);
}

static bool is_kind(const struct kc_grouping *grouping, u32 total,
		    const char *kind)
{
	return !strcmp(kc_text_of(grouping, total, KC_LOCK_KIND), kind);
}

/*
 * The pid of the waiter's process, in which the lock's address is meaningful.
 * Returns 0 for a kernel lock with a known address, since all processes share
 * that lock.
 */
static u32 pid_of(const struct kc_grouping *grouping, u32 total)
{
	u32 thread = kc_sample_key_of(grouping, total)->thread;

	if (address_of(grouping, total) &&
	    is_kind(grouping, total, KC_LOCK_KIND_KERNEL))
		return 0;
	return grouping->profile->threads.items[thread].pid;
}

/*
 * Returns the stack in the attribute @key, or the waiter's own stack if @key is
 * NULL.
 */
static u32 stack_at(const struct kc_grouping *grouping, u32 total,
		    const char *key)
{
	return key ? kc_stack_of(grouping, total, key) :
		     kc_sample_key_of(grouping, total)->stack;
}

static void sprint_call_site(struct kc_buffer *out,
			     const struct kc_grouping *grouping, u32 total,
			     const char *key)
{
	const struct kc_profile *profile = grouping->profile;

	kc_sprint_call_site(out, profile,
			    kc_call_site_of(profile,
					    stack_at(grouping, total, key)));
}

/*
 * Whether a wait identifies its lock. A monitor needs its class as well as its
 * address, since the JVM reuses monitors for other objects.
 */
static bool is_identified(const struct kc_grouping *grouping, u32 total)
{
	return address_of(grouping, total) &&
	       (!is_kind(grouping, total, KC_LOCK_KIND_MONITOR) ||
		*kc_text_of(grouping, total, KC_LOCK_CLASS));
}

static void name_address(struct kc_buffer *out,
			 const struct kc_grouping *grouping, u32 total)
{
	kc_buffer_printf(out, "%u %llx %s", pid_of(grouping, total),
			 address_of(grouping, total),
			 kc_text_of(grouping, total, KC_LOCK_KIND));
}

/*
 * Appends the key of an identified lock. The lock's class is part of the key
 * only for a Java monitor. For other locks the class is inferred from frames,
 * so one lock can appear with several classes.
 */
static void name_identity(struct kc_buffer *out,
			  const struct kc_grouping *grouping, u32 total)
{
	name_address(out, grouping, total);
	if (is_kind(grouping, total, KC_LOCK_KIND_MONITOR))
		kc_buffer_printf(out, " %s",
				 kc_text_of(grouping, total, KC_LOCK_CLASS));
}

static void name_call_site(struct kc_buffer *out,
			   const struct kc_grouping *grouping, u32 total)
{
	kc_buffer_printf(out, "%u %s ", pid_of(grouping, total),
			 kc_text_of(grouping, total, KC_LOCK_KIND));
	if (is_kind(grouping, total, KC_LOCK_KIND_KERNEL))
		kc_buffer_printf(out, "%s ",
				 kc_text_of(grouping, total, KC_LOCK_CLASS));
	sprint_call_site(out, grouping, total, NULL);
}

static bool is_same_lock(const struct kc_grouping *grouping, u32 a, u32 b)
{
	return address_of(grouping, a) == address_of(grouping, b) &&
	       (!is_kind(grouping, a, KC_LOCK_KIND_MONITOR) ||
		!strcmp(kc_text_of(grouping, a, KC_LOCK_CLASS),
			kc_text_of(grouping, b, KC_LOCK_CLASS)));
}

static void add_clue(struct lock_grouping *locks, kc_group_key_fn *key_fn,
		     u32 total)
{
	KC_BUFFER(clue);
	u32 id;

	key_fn(&clue, &locks->grouping, total);
	id = kc_strings_intern(&locks->clues, kc_buffer_text(&clue), clue.size);
	if (id > locks->matches.count)
		*kc_vec_add(&locks->matches) = total;
	else if (locks->matches.items[id - 1] != AMBIGUOUS &&
		 !is_same_lock(&locks->grouping, locks->matches.items[id - 1],
			       total))
		locks->matches.items[id - 1] = AMBIGUOUS;
}

static void collect_clues(struct lock_grouping *locks)
{
	kc_vec_for_each(total, &locks->grouping.all.totals) {
		if (!is_identified(&locks->grouping, *total))
			continue;
		add_clue(locks, name_address, *total);
		add_clue(locks, name_call_site, *total);
	}
}

/*
 * Appends the key that groups waits by lock. An unidentified wait joins the one
 * lock that has its clue, or else the clue becomes a row of its own.
 */
static void name_lock(struct kc_buffer *out, const struct kc_grouping *grouping,
		      u32 total)
{
	struct lock_grouping *locks = container_of(
		(struct kc_grouping *)grouping, struct lock_grouping, grouping);
	u32 id;

	if (!is_identified(grouping, total)) {
		(address_of(grouping, total) ? name_address : name_call_site)(
			out, grouping, total);
		id = kc_strings_intern(&locks->clues, kc_buffer_text(out),
				       out->size);
		if (id > locks->matches.count ||
		    locks->matches.items[id - 1] == AMBIGUOUS)
			return;
		total = locks->matches.items[id - 1];
		out->size = 0;
	}
	name_identity(out, grouping, total);
}

static void free_lock_grouping(struct lock_grouping *locks)
{
	kc_grouping_free(&locks->grouping);
	kc_strings_free(&locks->clues);
	kc_vec_free(&locks->matches);
}

static void name_waiter(struct kc_buffer *out,
			const struct kc_grouping *grouping, u32 total)
{
	sprint_call_site(out, grouping, total, NULL);
}

static void name_release(struct kc_buffer *out,
			 const struct kc_grouping *grouping, u32 total)
{
	sprint_call_site(out, grouping, total, KC_RELEASE_STACK);
}

/*
 * Appends what the holder was doing, such as "uninterruptible in fdatasync,
 * from Log::Sync".
 */
static void name_meanwhile(struct kc_buffer *out,
			   const struct kc_grouping *grouping, u32 total)
{
	const struct kc_profile *profile = grouping->profile;
	u32 stack = kc_stack_of(grouping, total, KC_HOLDER_STACK);
	u32 site = kc_call_site_of(profile, stack);
	u32 call = kc_last_call_of(profile, stack);

	kc_buffer_add_text(out, kc_text_of(grouping, total, KC_HOLDER_STATE));
	if (site)
		kc_buffer_add_text(out, " in ");
	if (call && call != site) {
		kc_sprint_call_site(out, profile, call);
		kc_buffer_add_text(out, ", from ");
	}
	kc_sprint_call_site(out, profile, site);
}

static void name_holder(struct kc_buffer *out,
			const struct kc_grouping *grouping, u32 total)
{
	kc_sprint_thread_attribute(
		out, grouping->profile,
		kc_sample_key_of(grouping, total)->attributes, KC_HOLDER,
		grouping->by_thread);
}

static void name_source(struct kc_buffer *out,
			const struct kc_grouping *grouping, u32 total)
{
	kc_buffer_add_text(out, kc_text_of(grouping, total, KC_HOLDER_SOURCE));
}

/*
 * Prints one line below a lock's row: @key, @part's share of the lock's time,
 * @part's name and @remark. If @part is NULL, "unknown" follows @key. Returns
 * true if it has opened a JSON object instead, for the caller to fill and
 * close.
 */
static bool begin_detail(const struct entry *entry, const char *key,
			 const struct kc_group *part, const char *remark)
{
	struct kc_printer *printer = entry->printer;
	double share = part ? kc_fraction(part->cost, entry->lock->cost) : 0;

	if (!printer->style.json) {
		if (part)
			kc_printer_line(printer, "    %-9s  %3.0f%%  %s%s", key,
					100 * share, part->name, remark);
		else
			kc_printer_line(printer, "    %-9s        unknown",
					key);
		return false;
	}
	if (!part) {
		kc_json_null(&printer->line, key);
		return false;
	}
	kc_json_open(&printer->line, key, '{');
	kc_json_real(&printer->line, "share", share);
	return true;
}

static void add_call_site(const struct entry *entry, const char *key,
			  const struct kc_group *among, kc_group_key_fn *key_fn,
			  const char *stack_key)
{
	const struct kc_grouping *grouping = entry->grouping;
	struct kc_groups groups __autogroups =
		kc_split(grouping, among, key_fn);
	const struct kc_group *top = kc_most_expensive(&groups);
	struct kc_buffer *out = &entry->printer->line;
	KC_BUFFER(site);

	if (!begin_detail(entry, key, top, ""))
		return;
	if (key_fn == name_meanwhile)
		kc_json_text(out, "state",
			     kc_text_of(grouping, top->heaviest,
					KC_HOLDER_STATE));
	sprint_call_site(&site, grouping, top->heaviest, stack_key);
	kc_cell_text(entry->printer, "site",
		     site.size ? kc_buffer_text(&site) : NULL, 0);
	kc_json_stack(out, grouping->profile,
		      stack_at(grouping, top->heaviest, stack_key), true);
	kc_json_close(out, '}');
}

static void add_holder(const struct entry *entry)
{
	const struct kc_grouping *grouping = entry->grouping;
	struct kc_groups holders __autogroups =
		kc_split(grouping, entry->lock, name_holder);
	const struct kc_group *holder = kc_most_expensive(&holders);
	struct kc_groups sources __autogroups =
		kc_split(grouping, holder, name_source);
	const struct kc_group *source = kc_most_expensive(&sources);
	const char *how = source ? source->name : KC_HOLDER_UNKNOWN;
	char *remark __autofree = kc_asprintf(
		" (%s%s)", sources.rows.count > 1 ? "mostly " : "", how);

	if (begin_detail(entry, "holder", holder, remark)) {
		kc_json_text(&entry->printer->line, "pool", holder->name);
		kc_json_text(&entry->printer->line, "source", how);
		kc_json_close(&entry->printer->line, '}');
	}
	if (!holder && !entry->printer->style.json)
		return;
	add_call_site(entry, "meanwhile", holder, name_meanwhile,
		      KC_HOLDER_STACK);
	add_call_site(entry, "release", holder, name_release, KC_RELEASE_STACK);
}

static void name_known_class(struct kc_buffer *out,
			     const struct kc_grouping *grouping, u32 total)
{
	if (is_identified(grouping, total))
		kc_buffer_printf(out, "(%s)",
				 kc_text_of(grouping, total, KC_LOCK_CLASS));
}

/*
 * Returns the total whose lock address and class are shown in the lock's row.
 */
static u32 representative(const struct entry *entry)
{
	struct kc_groups classes __autogroups =
		kc_split(entry->grouping, entry->lock, name_known_class);

	return (kc_most_expensive(&classes) ?: entry->lock)->heaviest;
}

static void add_lock(const struct entry *entry)
{
	const struct kc_grouping *grouping = entry->grouping;
	struct kc_wait_count count = kc_count_waits(grouping, entry->lock);
	struct kc_printer *printer = entry->printer;
	u32 total = representative(entry);
	const char *class = kc_text_of(grouping, total, KC_LOCK_CLASS);
	u64 address = address_of(grouping, total);
	char *hex __autofree = kc_asprintf("0x%llx", address);

	kc_cell_part(printer, "total", entry->lock->cost);
	kc_cell_weight(printer, entry->lock->cost);
	kc_cell_count(printer, "waits", kc_round_count(count.waits));
	kc_cell_time(printer, "longest", count.longest);
	kc_cell_count(printer, "pid", pid_of(grouping, total));
	kc_cell_text(printer, "address", address ? hex : NULL, -ADDRESS_WIDTH);
	kc_cell_text(printer, "kind", kc_text_of(grouping, total, KC_LOCK_KIND),
		     -7);
	kc_cell_text(printer, "class", *class ? class : NULL, 0);
	if (!printer->style.json)
		kc_printer_end_row(printer);
	add_call_site(entry, "waiter", entry->lock, name_waiter, NULL);
	add_holder(entry);
}

int kc_view_locks(struct kc_printer *printer, const struct kc_query *query,
		  struct kc_error *error)
{
	struct lock_grouping all __cleanup(
		free_lock_grouping) = { .grouping = kc_grouping_of(query) };
	const struct kc_grouping *grouping = &all.grouping;
	struct kc_groups locks __autogroups = {};

	collect_clues(&all);
	locks = kc_split(grouping, &grouping->all, name_lock);
	kc_grouping_warn(grouping, printer);
	kc_printer_sized_table(
		printer, "locks",
		"Locks by time waited, each with its main waiter and holder and their shares of that time:",
		LOCK_ROWS);
	kc_vec_for_each(lock, &locks.rows)
		if (kc_printer_row(printer))
			add_lock(&(struct entry){ printer, grouping, lock });
	return 0;
}
