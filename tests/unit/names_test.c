// SPDX-License-Identifier: GPL-2.0-only
/* The kernel's names and lines, the DWARF helper, and the life of binaries. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "base/file.h"
#include "base/text.h"
#include "elf/debug.h"
#include "elf/sandbox.h"
#include "pipeline/intern.h"
#include "profile/sprint.h"
#include "symbolize/frame_table.h"
#include "test.h"

#define KERNEL_ADDRESS 0xffffffffc0001000
#define MS NSEC_PER_MSEC

/* As in a module: several sections of code, and two functions of one name. */
static const char module_source[] =
	"extern volatile int x;\n"
	"static inline __attribute__((always_inline)) void turn(void) {\n"
	"	x = 1; }\n"
	"__attribute__((section(\".init.text\"))) void FIRST(void) { x = 2; }\n"
	"__attribute__((used)) static void twin(void) {\n"
	"	turn(); asm volatile(\".skip \" PAD); }\n";

static void run(const char *command)
{
	int status = -1;
	pid_t child = fork();

	if (!child)
		_exit(execl("/bin/sh", "sh", "-ec", command, NULL));
	waitpid(child, &status, 0);
	CHECK_EQ(status, 0);
}

static char *scratch(const char *name)
{
	return kc_asprintf("%s/%s", getenv("TMPDIR") ?: "/tmp", name);
}

static struct kc_binary *build_module(const char *compiler)
{
	char *path __autofree = scratch("m.ko");
	char *command __autofree = kc_asprintf(
		"cd $(dirname %s); echo '%s' >a.c; cp a.c b.c; cc='%s -g -O2 -fcf-protection=none -fno-pic'\n"
		"$cc -c -DFIRST=a -DPAD='\"16\"' a.c; $cc -c -DFIRST=b -DPAD='\"256\"' b.c\n"
		"$cc -r -nostdlib -Wl,--build-id -o m.ko a.o b.o",
		path, module_source, compiler);
	int fd __autoclose = -1;
	struct kc_binary *binary;
	u64 budget = BIT(30);

	run(command);
	fd = open(path, O_RDONLY);
	CHECK_EQ(kc_binary_from_fd(&binary, fd, &budget), 0);
	CHECK(binary && strlen(kc_binary_build_id(binary)) == 40);
	return binary;
}

static void check_scopes(struct kc_lines *lines, struct kc_binary *module,
			 const char *name, u64 room, const char *expected)
{
	KC_BUFFER(text);
	u64 address;
	int count;

	CHECK(kc_binary_locate(module, name, room, &address));
	count = kc_lines_find(lines, module, address);
	for (int i = 0; i < count; i++)
		kc_buffer_printf(&text, "%s %s:%u;", lines->scopes[i].name,
				 kc_base_name(lines->scopes[i].file),
				 lines->scopes[i].line);
	CHECK_TEXT(kc_buffer_text(&text), expected);
}

TEST(modules_are_relocated_and_namesakes_told_apart)
{
	static const char *const compilers[] = { "gcc", "gcc -gdwarf-4 -gz",
						 "aarch64-linux-gnu-gcc" };
	struct kc_lines lines __cleanup(kc_lines_stop) = {};

	for (size_t i = 0; i < ARRAY_SIZE(compilers); i++) {
		struct kc_binary *module = build_module(compilers[i]);
		u64 address;

		check_scopes(&lines, module, "twin", 48,
			     "twin a.c:6;turn a.c:3;");
		check_scopes(&lines, module, "twin", 288,
			     "twin b.c:6;turn b.c:3;");
		check_scopes(&lines, module, "b", 4096, "b b.c:4;");
		CHECK(!kc_binary_locate(module, "twin", 4096, &address));
		CHECK(!kc_binary_locate(module, "absent", 16, &address));
		kc_binary_free(module);
	}
}

static void check_failure(int signal, const char *command, int expected)
{
	struct kc_lines lines __cleanup(kc_lines_stop) = {};
	struct kc_binary *module = build_module("gcc");

	check_scopes(&lines, module, "a", 16, "a a.c:4;");
	kill(lines.helper, signal);
	run(command);
	if (signal == SIGSTOP)
		lines.timeout_ns = 50 * MS;
	CHECK_EQ(kc_lines_find(&lines, module, 1), expected);
	CHECK_EQ(lines.helper, 0);
	check_scopes(&lines, module, "a", 16, "");
	kc_binary_free(module);
}

TEST(helper_that_hangs_or_dies_costs_one_file_its_lines)
{
	check_failure(SIGSTOP, ":", -ETIMEDOUT);
	check_failure(SIGKILL, ":", -EBADMSG);
}

TEST(file_that_is_rewritten_or_cut_gives_no_lines)
{
	struct kc_lines lines __cleanup(kc_lines_stop) = {};
	struct kc_binary *module = build_module("gcc");

	run("cd ${TMPDIR:-/tmp}; gcc -r -nostdlib -Wl,--build-id -o other b.o a.o\n"
	    "dd if=other of=m.ko conv=notrunc status=none");
	CHECK_EQ(kc_lines_find(&lines, module, 1), -ESTALE);
	kc_binary_free(module);
	check_failure(0, ": >${TMPDIR:-/tmp}/m.ko", -EBADMSG);
}

TEST(packed_symbols_count_against_the_budget)
{
	char *path __autofree = scratch("packed");
	u64 budget = BIT(30), small = BIT(20);
	struct kc_binary *binary;
	int fd __autoclose = -1;

	run("cd ${TMPDIR:-/tmp}; head -c 1M /dev/zero | cat /bin/true - | xz -0 >zeros\n"
	    "objcopy --add-section .gnu_debugdata=zeros /bin/true packed");
	fd = open(path, O_RDONLY);
	CHECK_EQ(kc_binary_from_fd(&binary, fd, &budget), 0);
	CHECK_EQ(kc_binary_unpack_symbols(binary, &small), -EFBIG);
	budget = BIT(23);
	CHECK_EQ(kc_binary_unpack_symbols(binary, &budget), 0);
	CHECK(budget < BIT(23) - BIT(20));
	kc_binary_free(binary);
}

static bool is_confined(pid_t parent, int kept, int other)
{
	return kc_sandbox_enter(parent, kept, BIT(30)) &&
	       open("/dev/null", O_RDONLY) < 0 && errno == EPERM &&
	       kill(parent, 0) && errno == EPERM && write(other, "x", 1) < 0 &&
	       errno == EBADF &&
	       mmap(NULL, BIT(31), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
		    0) == MAP_FAILED;
}

TEST(helper_can_use_its_socket_and_nothing_else)
{
	pid_t parent = getpid(), child;
	char verdict = 0;
	int ends[2], other;

	CHECK_EQ(pipe(ends), 0);
	other = dup(ends[1]);
	child = fork();
	if (!child)
		_exit(kc_write_all(
			ends[1],
			is_confined(parent, ends[1], other) ? "y" : "n", 1));
	close(ends[1]);
	close(other);
	CHECK_EQ(read(ends[0], &verdict, 1), 1);
	close(ends[0]);
	waitpid(child, NULL, 0);
	CHECK_EQ(verdict, 'y');
}

/* A worker's frames and their merge, over a kernel that the test plays. */
struct stage {
	struct kc_source source;
	const char *name, *module; /* what lies at KERNEL_ADDRESS */
	int error, asked;
	struct kc_host host;
	struct kc_symbolizer symbolizer;
	struct kc_frame_table frames;
	struct kc_merge merge;
};

static int answer(struct kc_source *source, struct kc_symbol_spec *spec)
{
	struct stage *stage = container_of(source, struct stage, source);

	stage->asked++;
	snprintf(spec->name, sizeof(spec->name), "%s", stage->name);
	snprintf(spec->module, sizeof(spec->module), "%s", stage->module);
	spec->offset = spec->address - KERNEL_ADDRESS;
	spec->size = 0x80;
	return stage->error;
}

static void set_up(struct stage *stage, const char *name, const char *module)
{
	static const struct kc_source_ops ops = { .kernel_symbol = answer };

	*stage = (struct stage){
		.source.ops = &ops,
		.name = name,
		.module = module,
		.symbolizer.host = &stage->host,
		.merge = { .from = kc_profile_create(0),
			   .to = kc_profile_create(0),
			   .name_frame = kc_frame_table_symbolize,
			   .context = &stage->frames },
	};
	kc_host_init(&stage->host, NULL, NULL);
	stage->host.source = &stage->source;
	kc_frame_table_init(&stage->frames, stage->merge.from,
			    &stage->symbolizer);
}

static void tear_down(struct stage *stage)
{
	kc_frame_table_free(&stage->frames);
	kc_merge_free(&stage->merge);
	kc_profile_destroy(stage->merge.from);
	kc_profile_destroy(stage->merge.to);
	kc_symbolizer_free(&stage->symbolizer);
	kc_host_free(&stage->host);
}

static void check_caller(struct stage *stage, u64 time, const char *expected)
{
	u32 raw = kc_frame_table_kernel(&stage->frames, KERNEL_ADDRESS + 0x65,
					true, time);
	u32 stack = kc_intern_stack(stage->merge.from, 0, raw);
	const struct kc_profile *to = stage->merge.to;
	const struct kc_frame *frame;
	KC_BUFFER(text);

	kc_merge_run(&stage->merge);
	stack = kc_merge_stack(&stage->merge, stack);
	frame = &to->frames.items[to->stacks.items[stack].frame];
	kc_sprint_frame(&text, to, frame, true);
	kc_buffer_printf(&text, " in %s",
			 kc_string(to, to->binaries.items[frame->binary].path));
	CHECK_TEXT(kc_buffer_text(&text), expected);
	CHECK_EQ(frame->kind, KC_FRAME_KERNEL);
	CHECK_EQ(stage->symbolizer.readings, 0);
}

TEST(code_that_can_go_is_asked_for_again)
{
	struct stage stage __cleanup(tear_down);

	set_up(&stage, "old", "disk");
	check_caller(&stage, 1000 * MS, "old in disk");
	stage.name = "bpf_prog_0123456789abcdef_new";
	stage.module = "";
	check_caller(&stage, 1249 * MS, "old in disk");
	check_caller(&stage, 1250 * MS, "bpf_prog_0123456789abcdef_new in bpf");
	stage.error = -ENOENT;
	check_caller(&stage, 1500 * MS, "bpf_prog_0123456789abcdef_new in bpf");
	CHECK_EQ(stage.asked, 3);
}

TEST(kernel_stacks_of_any_depth_keep_their_order)
{
	static const struct kc_sample head;
	static struct kc_process process;
	struct kc_unwound_sample sample = { .view.head = &head,
					    .process = &process };
	struct stage stage __cleanup(tear_down);
	struct kc_thread thread = {};
	u64 pcs[200] = {};

	set_up(&stage, "deep", "");
	for (int turn = 0; turn < 300; turn++) {
		u32 depth = test_below(ARRAY_SIZE(pcs)), id;
		const struct kc_stack *rows;

		pcs[test_below(ARRAY_SIZE(pcs))] = KERNEL_ADDRESS + turn;
		sample.view.kernel = pcs + ARRAY_SIZE(pcs) - depth;
		sample.view.kernel_depth = depth;
		kc_intern_sample(&sample, &thread, &stage.frames);
		rows = stage.merge.from->stacks.items;
		id = sample.row.key.stack;
		for (u32 i = 0; i < depth; i++, id = rows[id].parent)
			CHECK_EQ(rows[id].frame,
				 kc_frame_table_kernel(&stage.frames,
						       sample.view.kernel[i],
						       i > 0, 0));
		/* What remains is the marker in place of a user stack. */
		CHECK(id && !rows[id].parent);
	}
	kc_vec_free(&thread.last_stack);
	free(thread.name);
}

TEST(the_kernels_own_code_is_asked_for_once)
{
	struct stage stage __cleanup(tear_down);

	set_up(&stage, "bpf_prog_load", "");
	check_caller(&stage, 0, "bpf_prog_load in kernel");
	check_caller(&stage, 9000 * MS, "bpf_prog_load in kernel");
	CHECK_EQ(stage.asked, 1);
}

TEST(hidden_addresses_stay_hidden)
{
	struct stage stage __cleanup(tear_down);

	set_up(&stage, "secret", "");
	stage.error = -EPERM;
	check_caller(&stage, 0, "kernel+0x0 in kernel");
	CHECK_EQ(stage.merge.to->notes.count, 2);
}

TEST(offsets_are_those_of_return_addresses)
{
	struct stage stage __cleanup(tear_down);

	set_up(&stage, "ext4_write", "ext4");
	stage.symbolizer.offsets = true;
	check_caller(&stage, 0, "ext4_write+0x65 [ext4] in ext4");
}

static u64 map_self(struct kc_process *process)
{
	int fd __autoclose = open("/proc/self/exe", O_RDONLY);
	struct kc_found found =
		kc_host_binary_in_file(process->host, fd, "", NULL);

	*kc_vec_add(&process->mappings) = (struct kc_mapping){
		.start = 0x1000,
		.end = 0x9000,
		.inode = 1,
		.path = kc_strdup("self"),
		.binary = found.binary,
		.identity = found.identity,
	};
	return found.identity;
}

TEST(binary_goes_when_no_mapping_has_used_it_for_long)
{
	struct kc_map_record middle = { .start = 0x4000,
					.end = 0x5000,
					.inode = 0 };
	struct kc_map_record *over __autofree =
		kc_calloc(1, sizeof(middle) + 1);
	struct kc_host host __cleanup(kc_host_free);
	struct kc_process parent, child;
	u64 identity, before;

	kc_host_init(&host, NULL, NULL);
	kc_process_init(&parent, &host, getpid());
	kc_process_init(&child, &host, getpid());
	identity = map_self(&parent);
	kc_process_inherit(&child, &parent);
	kc_process_free(&parent);
	*over = middle;
	kc_process_map(&child, over);
	over->start = 0;
	kc_process_map(&child, over);
	CHECK_EQ(kc_host_evict(&host, kc_now() + 2 * KC_UNUSED_BINARY_NS), 0);

	before = kc_now();
	kc_process_free(&child);
	CHECK_EQ(kc_host_evict(&host, before + KC_UNUSED_BINARY_NS), 0);
	CHECK(kc_host_binary(&host, identity) && host.binary_bytes > 0);
	CHECK_EQ(kc_host_evict(&host, kc_now() + KC_UNUSED_BINARY_NS + 1), 1);
	CHECK(!kc_host_binary(&host, identity) && !host.binary_bytes);
}

TEST(short_budget_frees_sooner_but_not_before_the_merge)
{
	struct kc_host host __cleanup(kc_host_free);
	struct kc_process process;
	u64 before = kc_now();

	kc_host_init(&host, NULL, NULL);
	host.binary_bytes = KC_MAX_TOTAL_BINARY_BYTES / 2;
	kc_process_init(&process, &host, getpid());
	map_self(&process);
	kc_process_free(&process);
	CHECK_EQ(kc_host_evict(&host, before), 0);
	CHECK_EQ(kc_host_evict(&host, kc_now() + 1), 1);
	CHECK_EQ(host.binary_bytes, KC_MAX_TOTAL_BINARY_BYTES / 2);
}
