// SPDX-License-Identifier: GPL-2.0-only
/*
 * Prologue analysis for 32-bit arm. Compilers differ in how Thumb code uses its
 * frame pointer, r7: clang points r7 at the saved r7, while gcc points it at
 * the bottom of the frame and moves it up in the epilogue. Both may put the
 * prologue after an early return. So a data-flow analysis covers every path
 * from the function's entry, and keeps only what all paths agree on.
 */
#include "unwind/arm32/prologue.h"

#include "base/map.h"
#include "base/vec.h"

#define MAX_FUNCTION_BYTES BIT(16)
#define MAX_INSNS 32768 /* for each of the two passes in analyze_function() */
#define STRIPPED_REACH 2048
#define MAX_STRIPPED_STARTS 2
#define CALL_CLOBBERS (0xf | BIT(12) | BIT(KC_ARM32_LR))
#define UNKNOWN KC_ARM32_PC

/*
 * A symbolic value: what register @key held at the function's entry, plus
 * @offset.
 */
struct value {
	u8 key; /* sp, one of kept[], or UNKNOWN */
	u32 offset;
};

/*
 * The caller's registers that unwinding needs, in the order of
 * kc_arm32_frame.saves.
 */
static const u8 kept[] = { KC_ARM32_R7, KC_ARM32_FP, KC_ARM32_LR };
static const u8 bases[] = { KC_ARM32_SP, KC_ARM32_R7, KC_ARM32_FP };

struct state {
	struct value regs[KC_ARM32_REGS];
	/* Where each of kept[] is saved, as an offset from the CFA, or 0. */
	s32 slots[ARRAY_SIZE(kept)];
	/*
	 * The constant operand of the latest comparison. Before a switch's
	 * jump, that is the highest index in its jump table.
	 */
	u32 last_case;
};

struct label {
	u32 address;
	bool queued;
	struct state state;
};

/* The state of the analysis along one straight sequence of instructions. */
struct path {
	struct state state;
	u32 pc;
	u32 named; /* the address that the last adr computed */
	u8 if_then;
	/* A condition code that is assumed true, or KC_ARM32_ALWAYS. */
	u8 assumed;
	bool called;
};

enum byte_flag {
	DATA = 1,
	FRAMELESS = 2, /* a branch comes here with nothing on the stack */
};

struct search {
	u32 start, size;
	bool thumb;
	u8 *bytes;
	u8 *flags; /* a mask of enum byte_flag for each of @bytes */
	struct kc_frame_pc point;
	struct kc_map labels;
	KC_VEC(struct label *) queue;
	int fuel;
	bool arrived;
	struct state result;
};

static struct kc_arm32_insn decode(struct kc_reader in, u32 address, bool thumb)
{
	return thumb ? kc_decode_thumb(in, address) :
		       kc_decode_arm(in, address);
}

struct kc_arm32_insn kc_code_decode_arm32(struct kc_code *code, u64 address,
					  bool thumb)
{
	return decode(kc_code_at(code, address), address, thumb);
}

static bool contains(const struct search *search, u32 address)
{
	return address - search->start < search->size;
}

static struct kc_reader bytes_at(const struct search *search, u32 address)
{
	u32 offset = min(address - search->start, search->size);

	return kc_reader_over(search->bytes + offset, search->size - offset);
}

static void set_flag(struct search *search, u32 address, u32 size,
		     enum byte_flag flag)
{
	for (; size && contains(search, address); size--, address++)
		search->flags[address - search->start] |= flag;
}

static bool is_original(struct value value, u8 reg)
{
	return value.key == reg && !value.offset;
}

/* Keeps in @into only what both states agree on. True if @into changed. */
static bool merge(struct state *into, const struct state *other)
{
	bool changed = other->last_case > into->last_case;

	into->last_case = max(into->last_case, other->last_case);
	for (size_t i = 0; i < KC_ARM32_REGS; i++) {
		struct value *value = &into->regs[i];

		if (value->key != UNKNOWN &&
		    (value->key != other->regs[i].key ||
		     value->offset != other->regs[i].offset)) {
			value->key = UNKNOWN;
			changed = true;
		}
	}
	for (size_t i = 0; i < ARRAY_SIZE(kept); i++) {
		if (into->slots[i] && into->slots[i] != other->slots[i]) {
			into->slots[i] = 0;
			changed = true;
		}
	}
	return changed;
}

static void arrive(struct search *search, const struct state *state)
{
	if (search->arrived)
		merge(&search->result, state);
	else
		search->result = *state;
	search->arrived = true;
}

static void branch(struct search *search, const struct state *state, u32 target)
{
	struct label *label = kc_map_get(&search->labels, target);

	if (!contains(search, target))
		return;
	if (is_original(state->regs[KC_ARM32_SP], KC_ARM32_SP))
		set_flag(search, target, 1, FRAMELESS);
	if (!label) {
		label = kc_new(struct label);
		*label = (struct label){ .address = target, .state = *state };
		kc_map_put(&search->labels, target, label);
	} else if (!merge(&label->state, state) || label->queued) {
		return;
	}
	label->queued = true;
	*kc_vec_add(&search->queue) = label;
}

static void store(struct state *state, s32 slot, struct value value)
{
	for (size_t i = 0; i < ARRAY_SIZE(kept); i++) {
		if (state->slots[i] == slot)
			state->slots[i] = 0;
		if (!state->slots[i] && is_original(value, kept[i]))
			state->slots[i] = slot;
	}
}

static struct value load(const struct state *state, s32 slot)
{
	for (size_t i = 0; slot && i < ARRAY_SIZE(kept); i++)
		if (state->slots[i] == slot)
			return (struct value){ .key = kept[i] };
	return (struct value){ .key = UNKNOWN };
}

static void move_words(struct state *state, const struct kc_arm32_insn *insn)
{
	struct value base = state->regs[insn->base];

	for (u32 i = 0; i < insn->count; i++) {
		struct value *reg = &state->regs[insn->moved[i]];
		s32 slot = (s32)(base.offset + insn->offset + 4 * i);

		if (base.key != KC_ARM32_SP || slot > 0)
			slot = 0;
		if (insn->loads)
			*reg = load(state, slot);
		else if (slot)
			store(state, slot, *reg);
	}
}

static void execute(struct state *state, const struct kc_arm32_insn *insn)
{
	const struct value *sp = &state->regs[KC_ARM32_SP];
	struct value sum = state->regs[insn->base];
	u32 clobbered = insn->clobbered | BIT(KC_ARM32_PC) |
			(insn->flow == KC_ARM32_CALL ? CALL_CLOBBERS : 0);

	move_words(state, insn);
	sum.offset += insn->addend;
	if (insn->adds)
		state->regs[insn->sum] = sum;
	for (; clobbered; clobbered &= clobbered - 1)
		state->regs[__builtin_ctz(clobbered)].key = UNKNOWN;
	if (insn->compares)
		state->last_case = insn->compared_with;
	/*
	 * Forget the saves that are now below sp: they may be overwritten, and
	 * a sample's copy of the stack starts at sp.
	 */
	for (size_t i = 0; i < ARRAY_SIZE(kept); i++)
		if (sp->key == KC_ARM32_SP && state->slots[i] < (s32)sp->offset)
			state->slots[i] = 0;
}

/*
 * Queues each target of the jump table at @table. The table ends after entry
 * @state->last_case, or earlier if it reaches the code of one of its cases.
 */
static void analyze_table(struct search *search, const struct state *state,
			  u32 table, enum kc_arm32_table kind)
{
	u32 width = kind == KC_ARM32_BYTES     ? 1 :
		    kind == KC_ARM32_HALFWORDS ? 2 :
						 4;
	struct kc_reader in = bytes_at(search, table);
	u32 end = search->start + search->size;

	for (u32 i = 0, at = table; i <= state->last_case && at < end;
	     i++, at += width) {
		u32 entry = kc_read_uint(&in, width);
		u32 target = width == 4 ? entry & ~1U : 2 * entry;

		target += kind == KC_ARM32_ADDRESSES ? 0 : table;
		if (search->fuel-- <= 0 || in.failed ||
		    (target >= table && target <= at))
			return;
		if (target > at)
			end = min(end, target);
		set_flag(search, at, width, DATA);
		branch(search, state, target);
	}
}

/*
 * Queues each entry of a table of branch instructions at @at. The last entry
 * may be the code of the last case itself rather than a branch.
 */
static void analyze_jumps(struct search *search, const struct state *state,
			  u32 at)
{
	for (u32 i = 0; i <= state->last_case && search->fuel-- > 0;
	     i++, at += sizeof(u32)) {
		branch(search, state, at);
		if (decode(bytes_at(search, at), at, search->thumb).flow !=
		    KC_ARM32_JUMP)
			return;
	}
}

static void analyze_switch(struct search *search, const struct path *path,
			   enum kc_arm32_table kind)
{
	/*
	 * Whether the last adr computed the address of the jump table. The
	 * table follows the jump, perhaps after padding or a jump to the
	 * default case.
	 */
	bool named = path->named - path->pc <= sizeof(u32);

	if (kind == KC_ARM32_BYTES || kind == KC_ARM32_HALFWORDS)
		analyze_table(search, &path->state, path->pc, kind);
	else if (named && kind == KC_ARM32_JUMPS)
		analyze_jumps(search, &path->state, path->named);
	else if (named)
		analyze_table(search, &path->state, path->named, kind);
}

/*
 * Executes @insn. @path->pc is already at the next instruction. False if the
 * path ends with @insn.
 */
static bool take(struct search *search, struct path *path,
		 const struct kc_arm32_insn *insn)
{
	execute(&path->state, insn);
	set_flag(search, insn->literal, insn->literal_size, DATA);
	if (insn->literal && !insn->literal_size)
		path->named = insn->literal;
	switch (insn->flow) {
	case KC_ARM32_NEXT:
		return true;
	case KC_ARM32_CALL:
		if (!search->point.interrupted && path->pc == search->point.pc)
			arrive(search, &path->state);
		path->called = true;
		return true;
	case KC_ARM32_BRANCH:
		branch(search, &path->state, path->pc);
		fallthrough;
	case KC_ARM32_JUMP:
		branch(search, &path->state, insn->target);
		return false;
	case KC_ARM32_SWITCH:
		analyze_switch(search, path, insn->table);
		return false;
	default:
		return false;
	}
}

/*
 * Whether the path has left its function's code. A call that never returns may
 * be followed by data, or by code that expects no frame.
 */
static bool has_run_off(const struct search *search, const struct path *path)
{
	u8 flags;

	if (!contains(search, path->pc))
		return true;
	flags = search->flags[path->pc - search->start];
	return flags & DATA ||
	       (flags & FRAMELESS && path->called &&
		!is_original(path->state.regs[KC_ARM32_SP], KC_ARM32_SP));
}

static u8 advance_if_then(u8 bits)
{
	return bits & 7 ? (bits & 0xe0) | (bits << 1 & 0x1f) : 0;
}

/*
 * Executes @path to its end, and returns KC_ARM32_ALWAYS. If the path assumes
 * no condition and reaches a conditional instruction, stops there instead and
 * returns the condition, so that the caller can try both outcomes. An
 * assumption holds for as long as consecutive instructions depend on it, so a
 * conditional epilogue is executed completely or not at all.
 */
static u8 run(struct search *search, struct path *path)
{
	while (search->fuel-- > 0 && !has_run_off(search, path)) {
		struct kc_arm32_insn insn = decode(bytes_at(search, path->pc),
						   path->pc, search->thumb);
		u8 condition = path->if_then ? path->if_then >> 4 :
					       insn.condition;

		if (condition >> 1 != path->assumed >> 1) {
			if (path->assumed == KC_ARM32_ALWAYS)
				return condition;
			branch(search, &path->state, path->pc);
			break;
		}
		if (search->point.interrupted && path->pc == search->point.pc)
			arrive(search, &path->state);
		path->pc += insn.length;
		path->if_then = insn.if_then ?: advance_if_then(path->if_then);
		if (condition == path->assumed && !take(search, path, &insn))
			break;
	}
	return KC_ARM32_ALWAYS;
}

static void analyze_label(struct search *search, struct label *label)
{
	struct path path = { .state = label->state,
			     .pc = label->address,
			     .assumed = KC_ARM32_ALWAYS };
	struct path other;

	label->queued = false;
	path.assumed = run(search, &path);
	if (path.assumed == KC_ARM32_ALWAYS)
		return;
	other = path;
	other.assumed ^= 1;
	run(search, &path);
	run(search, &other);
}

static void analyze_all_paths(struct search *search)
{
	struct state first = {};

	for (size_t i = 0; i < KC_ARM32_REGS; i++)
		first.regs[i].key = UNKNOWN;
	for (size_t i = 0; i < ARRAY_SIZE(kept); i++)
		first.regs[kept[i]].key = kept[i];
	first.regs[KC_ARM32_SP].key = KC_ARM32_SP;
	search->fuel = MAX_INSNS;
	search->arrived = false;
	branch(search, &first, search->start);
	for (size_t i = 0; i < search->queue.count && search->fuel > 0; i++)
		analyze_label(search, search->queue.items[i]);
	kc_vec_free(&search->queue);
	kc_map_free(&search->labels, free);
}

static struct kc_arm32_frame frame_of(const struct state *state)
{
	struct kc_arm32_frame frame = {};

	for (size_t i = 0; i < ARRAY_SIZE(bases); i++) {
		struct value base = state->regs[bases[i]];

		frame.bases[i] = (struct kc_arm32_base){
			.reg = bases[i],
			.known = base.key == KC_ARM32_SP,
			.to_cfa = -base.offset,
		};
	}
	for (size_t i = 0; i < ARRAY_SIZE(kept); i++)
		frame.saves[i] = (struct kc_arm32_save){
			.reg = kept[i],
			.unchanged = is_original(state->regs[kept[i]], kept[i]),
			.slot = state->slots[i],
		};
	return frame;
}

/* Copies up to @size bytes of code from @start, and returns how many. */
static u32 read_code(struct kc_code *code, u64 start, u8 *bytes, u32 size)
{
	u32 done = 0;

	while (done < size) {
		struct kc_reader in = kc_code_at(code, start + done);
		size_t part = min(in.left, (size_t)size - done);

		if (!part)
			break;
		memcpy(bytes + done, in.next, part);
		done += part;
	}
	return done;
}

static struct kc_frame_layout analyze_function(struct kc_code *code,
					       struct kc_frame_pc point,
					       const struct kc_symbol *function)
{
	u32 size = min(function->end - function->start, MAX_FUNCTION_BYTES);
	u8 *bytes __autofree = kc_calloc(size, 1);
	u8 *flags __autofree = kc_calloc(size, 1);
	struct search search = {
		.start = function->start,
		.size = read_code(code, function->start, bytes, size),
		.thumb = function->thumb,
		.bytes = bytes,
		.flags = flags,
		.point = point,
	};

	/*
	 * The first pass may learn that a byte is DATA or FRAMELESS only after
	 * it has executed that byte, so the result comes from a second pass.
	 */
	analyze_all_paths(&search);
	analyze_all_paths(&search);
	if (!search.arrived || search.fuel <= 0)
		return (struct kc_frame_layout){};
	return (struct kc_frame_layout){ .kind = KC_LAYOUT_ARM32,
					 .arm32 = frame_of(&search.result) };
}

/*
 * For code without a symbol: guesses that the function starts at one of the
 * nearest preceding Thumb instructions that push lr. step.c verifies the guess
 * against the call instruction in the caller.
 */
static struct kc_frame_layout analyze_stripped(struct kc_code *code,
					       struct kc_frame_pc point)
{
	struct kc_symbol function = { .end = point.pc + STRIPPED_REACH,
				      .thumb = true };
	int tries = MAX_STRIPPED_STARTS;

	for (u32 back = 0; tries && back < STRIPPED_REACH; back += 2) {
		struct kc_frame_layout layout;

		function.start = point.pc - back;
		if (!kc_code_matches(code, function.start, "..b5") &&
		    !kc_code_matches(code, function.start, "2de9..4."))
			continue;
		layout = analyze_function(code, point, &function);
		layout.arm32.unproven_start = function.start;
		if (layout.kind)
			return layout;
		tries--;
	}
	return (struct kc_frame_layout){};
}

struct kc_frame_layout kc_analyze_arm32(struct kc_code *code,
					struct kc_frame_pc point)
{
	struct kc_symbol function;

	if (!kc_code_function(code, point.pc - !point.interrupted, &function))
		return analyze_stripped(code, point);
	/*
	 * A function's .cold part is entered with the frame already set up, so
	 * it cannot be analyzed from its start.
	 */
	if (strstr(function.name, ".cold"))
		return (struct kc_frame_layout){};
	return analyze_function(code, point, &function);
}
