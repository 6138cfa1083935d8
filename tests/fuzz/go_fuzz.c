// SPDX-License-Identifier: GPL-2.0-only
/*
 * Each input changes words of a valid Go process, which is then read in every
 * way: its layout, a sampled thread, labels, and parked goroutines. The first
 * byte chooses the release and the architecture, and each change has 10 bytes.
 */
#include "fuzz.h"
#include "runtime/go/labels.h"
#include "runtime/go/parked.h"
#include "runtime/go/switch.h"

#define BASE 0x100000
#define WORDS 1024
#define CODE 0x400000
#define ADD(...) \
	add((const u64[]){ __VA_ARGS__ }, sizeof((const u64[]){ __VA_ARGS__ }))

static struct {
	u64 words[WORDS];
	size_t used;
	u64 g_type, g, tls, stack, allgs, reasons;
} image;
static struct kc_walk walk;
static u32 tasks;

static u64 *word_at(u64 address)
{
	return &image.words[(address - BASE) / sizeof(u64)];
}

static u64 add(const void *bytes, size_t size)
{
	u64 address = BASE + image.used * sizeof(u64);

	memcpy(word_at(address), bytes, size);
	image.used += (size + 7) / sizeof(u64);
	return address;
}

/* Every field of the struct is a word, and has the type @of_fields. */
static u64 add_struct(const char *names, u64 of_fields, u8 shift)
{
	u64 fields[16][3], count = 0;

	for (size_t length; *names; names += length + 1, count++) {
		char name[24] = { 0, length = strcspn(names, " ") };

		memcpy(name + 2, names, length);
		fields[count][0] = add(name, sizeof(name));
		fields[count][1] = of_fields;
		fields[count][2] = count * sizeof(u64) << shift;
	}
	return ADD(0, 0, 25ULL << 56, 0, 0, 0, 0,
		   add(fields, count * sizeof(*fields)), count);
}

static u64 add_labels(bool is_map)
{
	u64 key = add("key", 3), value = add("value", 5);
	u64 bucket[33] = { [1] = key, 3, [17] = value, 5 };

	if (is_map)
		return ADD(ADD(1, 0, add(bucket, sizeof(bucket))));
	return ADD(ADD(key, 3, value, 5), 1);
}

static void build(const struct kc_go_release *release)
{
	u8 shift = release->offset_shift;
	u64 m_type, both, m, labels, parked;

	memset(&image, 0, sizeof(image));
	m_type = add_struct("g0 curg vdsoSP vdsoPC ", 0, shift);
	/* One descriptor serves as that of "sched", and as a pointer to an m.
	 */
	both = add_struct("sp pc lr ", 0, shift);
	word_at(both)[6] = m_type;
	image.g_type = add_struct(
		"stack hi m sched pc lr atomicstatus goid waitreason labels ",
		both, shift);
	labels = add_labels(release->labels_are_map);
	image.stack = add((u64[16]){}, sizeof(u64[16]));
	m = ADD(0, 0, 0, 0);
	image.g = ADD(image.stack, m, m, image.stack, CODE, 0, 2, 1, 0, labels);
	parked = ADD(image.stack, m, 0, image.stack, CODE, 0, 4, 2, 1, labels);
	word_at(m)[0] = word_at(m)[1] = image.g;
	image.tls = ADD(image.g);
	image.allgs = ADD(ADD(image.g, parked), 2, 2);
	image.reasons = ADD(0, 0, add("sleep", 5), 5);
}

static bool read_image(struct kc_go_memory *memory, u64 address, void *out,
		       size_t size)
{
	if (size > sizeof(image.words) ||
	    address - BASE > sizeof(image.words) - size)
		return false;
	memcpy(out, (u8 *)image.words + (address - BASE), size);
	return true;
}

static void check_labels(const struct kc_buffer *labels)
{
	size_t ends = 0;

	for (size_t i = 0; i < labels->size; i++)
		ends += !labels->bytes[i];
	require(ends % 2 == 0 && ends <= 16 &&
		(!ends || !labels->bytes[labels->size - 1]));
}

static void take(struct kc_parked_sink *sink, const struct kc_parked_task *task)
{
	check_labels(task->labels);
	require(task->count && (!task->reason || strlen(task->reason) <= 64));
	tasks += task->reason && task->labels->size;
}

static u32 intern(struct kc_frame_sink *sink,
		  const struct kc_named_frame *frame)
{
	return 1;
}

/* Steps once from a frame of the function of @kind. */
static void sample_thread(struct kc_go_program *program,
			  struct kc_rule_cache *rules, enum kc_go_switch kind)
{
	struct kc_user_regs *regs __autofree =
		kc_calloc(1, sizeof(*regs) + sizeof(u64[KC_MAX_REGS]));
	struct kc_range all = { BASE, sizeof(image.words), (u8 *)image.words };
	struct kc_sample_view view = { &(struct kc_sample){}, .regs = regs,
				       .thread_pointer = image.tls + 8,
				       .chain_reads = 1,
				       .memory = { &all, 1 } };
	struct kc_go_walk state = {};
	struct kc_unwind_rule *rule;
	KC_BUFFER(labels);

	*regs = (struct kc_user_regs){ .abi = program->is_arm64 ?
						      KC_REGS_ARM64 :
						      KC_REGS_X86_64,
				       .count = KC_MAX_REGS,
				       .pc = CODE + kind };
	for (size_t i = 0; i < KC_MAX_REGS; i++)
		regs->reg[i] = image.stack + 8;
	program->claims[0] = (struct kc_go_claim){ CODE, CODE + 64, kind };
	kc_walk_start(&walk, rules, &view);
	rule = kc_walk_rule(&walk);
	rule->kind = KC_RULE_SWITCH;
	rule->row = kc_new(struct kc_cfi_row);
	rule->row->cfa.offset = 16;
	kc_go_read_thread(&state.thread, program, &view);
	kc_go_step(&state, &walk);
	kc_go_read_labels(&program->layout, &state.thread.memory,
			  state.thread.goroutine.labels, &labels);
	check_labels(&labels);
}

static void read_process(struct kc_go_program *program)
{
	struct kc_go_parked parked = { .allgs = image.allgs,
				       .wait_reasons = image.reasons };
	struct kc_frame_sink frames = { .named = intern };
	struct kc_rule_cache rules;
	struct kc_chain_spec chain;

	kc_go_build_chain(program, &chain);
	kc_rule_cache_init(&rules, program->process, &frames);
	kc_go_poll(&parked, program, NULL,
		   &(struct kc_parked_sink){ take, &walk, &rules });
	for (int kind = KC_GO_SYSTEMSTACK; kind <= KC_GO_VDSO; kind++)
		sample_thread(program, &rules, kind);
	kc_rule_cache_free(&rules);
	kc_go_parked_free(&parked);
}

static void read_as_code(struct kc_go_code code)
{
	kc_go_tls_offset(code, &(s64){ 0 });
	kc_go_cgo_frame_bytes(code);
	while (kc_go_next_reference(&code))
		require(!code.bytes.failed);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char *const versions[] = { "go1.18", "go1.19.8",
						"go1.26rc1" };
	struct kc_reader in = kc_reader_over(data, size);
	u8 choice = kc_read_u8(&in);
	struct kc_go_program program = {
		{ read_image },
		&(struct kc_process){},
		.is_arm64 = choice & 1,
		.claim_count = 1,
		.cgo_frame_bytes = choice & 2 ? 64 : 16,
		.layout.release = kc_go_release_of(versions[choice / 4 % 3]),
		.tls_offset = -8,
	};

	read_as_code((struct kc_go_code){ in, CODE, program.is_arm64 });
	build(program.layout.release);
	while (in.left) {
		u16 place = kc_read_u16(&in);
		u64 value = kc_read_u64(&in);

		image.words[place / 2 % image.used] =
			place & 1 ? BASE + value % sizeof(image.words) : value;
	}
	tasks = 0;
	program.has_layout = kc_go_read_layout(&program.layout, &program.memory,
					       image.g_type);
	if (program.has_layout)
		read_process(&program);
	/* Unchanged, the process has one parked goroutine, with its label. */
	require(size > 1 || tasks == 1);
	return 0;
}
