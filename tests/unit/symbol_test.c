// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "base/file.h"
#include "elf/cfi.h"
#include "runtime/perfmap/table.h"
#include "symbolize/demangle.h"
#include "symbolize/kallsyms.h"
#include "symbolize/unsized.h"
#include "test.h"

/* Two names for one function, a label inside it, and nameless code after it. */
asm(".text\n"
    ".type __hidden_name, @function\n"
    ".type shown_name, @function\n"
    "__hidden_name: shown_name: nop\n"
    "inner_label: nop; ret\n"
    ".size __hidden_name, 3\n"
    ".size shown_name, 3\n"
    "nop; ret\n");

static const char *function_name(struct kc_binary *binary, u64 address)
{
	const struct kc_symbol *symbol = kc_binary_function(binary, address);

	return symbol ? symbol->name : "none";
}

TEST(function_wins_over_aliases_labels_and_neighbours)
{
	int fd __autoclose = open("/proc/self/exe", O_RDONLY);
	u64 start, budget = 4096;
	struct kc_binary *binary;

	CHECK_EQ(kc_binary_from_fd(&binary, fd, &budget), -EFBIG);
	budget = BIT(30);
	CHECK_EQ(kc_binary_from_fd(&binary, fd, &budget), 0);

	CHECK(kc_binary_lookup(binary, "__hidden_name", &start));
	CHECK_TEXT(function_name(binary, start), "shown_name");
	CHECK_TEXT(function_name(binary, start + 2), "shown_name");
	CHECK_TEXT(function_name(binary, start + 3), "none");
	CHECK_EQ(strlen(kc_binary_build_id(binary)), 40);
	kc_binary_free(binary);
}

#ifdef __x86_64__
/*
 * Symbols without a size, among code whose symbols are gone. "is NAME" adds the
 * next instruction's offset, and the name that it must get, to unsized_names.
 */
asm(".macro is name\n"
    "9: .pushsection .rodata.unsized, \"a\"\n"
    ".short 9b - leaf; .asciz \"\\name\"; .popsection\n"
    ".endm\n"
    ".macro function name\n"
    ".type \\name, @function; \\name:\n"
    ".endm\n"
    ".pushsection .rodata.unsized, \"a\"; unsized_names: .popsection\n"
    ".text\n"
    "function leaf; is leaf; pause; is leaf; ret; is none; nop; ret\n"
    "function branches; jz 1f; ret; is none; nop; ret\n"
    "1: its_label: is branches; ret\n"
    "function loops; jmp 2f; 1: is loops; nop; 2: dec %eax; jnz 1b\n"
    "is loops; ret\n"
    "function tail_calls; is tail_calls; jmp 1f; is none; ret\n"
    "1: is none; dec %eax; jnz 1b; ret\n"
    "function aborts; is aborts; call leaf; is none; nop; ret\n"
    "function branches_out; jz 1f; is branches_out; nop\n"
    "1: .cfi_startproc; is none; ret; .cfi_endproc; is none; ret\n"
    "function has_fde; .cfi_startproc; call leaf; label_in_fde: is has_fde\n"
    "ret; .cfi_endproc; is none; ret\n"
    ".cfi_startproc; .cfi_signal_frame; is trampoline; nop\n"
    "function trampoline; is trampoline; syscall; .cfi_endproc\n"
    "__untyped: untyped: nop; is untyped; ret; is none; ret\n"
    "function runs_on; nop\n"
    "function sized; nop; label_in_sized: nop; .size sized, 2; is none; ret\n"
    "__start_section: is none; ret\n"
    ".pushsection .rodata.unsized, \"a\"; .zero 18; .popsection\n");

TEST(symbol_without_size_names_only_its_own_code)
{
	int fd __autoclose = open("/proc/self/exe", O_RDONLY);
	u64 base, names, budget = BIT(30);
	struct kc_binary *binary;
	int checked = 0;

	CHECK_EQ(kc_binary_from_fd(&binary, fd, &budget), 0);
	CHECK(kc_binary_lookup(binary, "leaf", &base));
	CHECK(kc_binary_lookup(binary, "unsized_names", &names));
	for (;; checked++) {
		struct kc_symbol symbol;
		struct {
			u16 offset;
			char name[16];
		} row;

		CHECK(kc_binary_read_at(binary, names, &row, sizeof(row)));
		if (!row.name[0])
			break;
		if (!kc_find_unsized(binary, base + row.offset, &symbol))
			symbol.name = "none";
		CHECK_TEXT(symbol.name, row.name);
		names += sizeof(row.offset) + strlen(row.name) + 1;
	}
	CHECK_EQ(checked, 23);
	kc_binary_free(binary);
}
#endif

TEST(damaged_binary_gives_no_answer_or_a_consistent_one)
{
	int loaded = 0, rows = 0;
	KC_BUFFER(image);

	CHECK_EQ(kc_read_file("/bin/true", BIT(24), &image), 0);
	for (int round = 0; round < 400; round++) {
		u8 *bytes __autofree = kc_memdup(image.bytes, image.size);
		struct kc_binary *binary;

		for (int i = 0; i < 60; i++)
			bytes[test_below(image.size)] = test_random();
		binary = kc_binary_from_bytes(
			bytes, round % 8 ? image.size : test_below(image.size));
		loaded += !!binary;
		for (u64 address = 0; binary && address < image.size;
		     address += 331) {
			const struct kc_symbol *symbol =
				kc_binary_function(binary, address);
			struct kc_cfi_row *row =
				kc_binary_cfi_row(binary, address);

			CHECK(!symbol || (symbol->start <= address &&
					  address < symbol->end));
			CHECK(!row || row->count <= KC_CFI_REGS);
			rows += !!row;
			free(row);
		}
		kc_binary_free(binary);
	}
	CHECK(loaded > 300 && rows > 1000);
}

static void check_demangled(const char *symbol, const char *expected)
{
	KC_BUFFER(name);

	kc_demangle(&name, symbol);
	CHECK_TEXT(kc_buffer_text(&name), expected);
}

TEST(names_are_demangled_and_lose_their_versions)
{
	check_demangled("memcpy@@GLIBC_2.14", "memcpy");
	check_demangled("_ZN4kudu3log3Log4SyncEv", "kudu::log::Log::Sync");
	check_demangled("_ZNSo5flushEv@GLIBCXX_3.4", "std::ostream::flush");
	check_demangled("_ZN12_GLOBAL__N_14workEi",
			"(anonymous namespace)::work");
	check_demangled("_ZN4core3fmt5write17h0123456789abcdefE",
			"core::fmt::write");
	check_demangled("_RNvNtCs1234_7mycrate3foo3bar", "mycrate::foo::bar");
	check_demangled("_Znonsense", "_Znonsense");
	check_demangled("", "");
	check_demangled("_RNvC1a1bINvC1a1bFGzzzzzzzzzz_EuE",
			"_RNvC1a1bINvC1a1bFGzzzzzzzzzz_EuE");
}

TEST(name_that_expands_without_bound_stays_mangled)
{
	static const char digits[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
	KC_BUFFER(symbol);

	/* Each template argument holds the one before it twice. */
	kc_buffer_add_text(&symbol, "_Z1fI1AIiiE");
	for (int i = 1; i < 36; i++)
		kc_buffer_printf(&symbol, "S0_IS%c_S%c_E", digits[i],
				 digits[i]);
	kc_buffer_add_text(&symbol, "Evv");
	check_demangled(kc_buffer_text(&symbol), kc_buffer_text(&symbol));
}

static void check_cached(struct kc_demangle_cache *cache, const char *symbol,
			 const char *expected)
{
	for (int turn = 0; turn < 2; turn++) {
		KC_BUFFER(name);

		kc_demangle_cached(cache, &name, symbol);
		CHECK_TEXT(kc_buffer_text(&name), expected);
	}
}

TEST(cache_of_demangled_names_is_bounded)
{
	struct kc_demangle_cache cache __cleanup(kc_demangle_cache_free) = {};
	const int length = 60000, fit = KC_DEMANGLE_CACHE_BYTES / length / 2;

	check_cached(&cache, "", "");
	check_cached(&cache, "_ZNSo5flushEv@GLIBCXX_3.4",
		     "std::ostream::flush");
	CHECK_EQ(cache.names.count, 2);
	for (int i = 0; i < 2 * fit; i++) {
		char *symbol __autofree = kc_asprintf("f%0*d", length, i);

		check_cached(&cache, symbol, symbol);
		CHECK(cache.names.count <= 2U + fit);
	}
	check_cached(&cache, "_ZNSo5flushEv", "std::ostream::flush");
}

static const char *kernel_name(const struct kc_kallsyms *table, u64 address)
{
	const struct kc_kernel_symbol *symbol =
		kc_kallsyms_find(table, address);

	return symbol ? symbol->name : "none";
}

TEST(kernel_functions_end_where_their_code_does)
{
	struct kc_kallsyms table __cleanup(kc_kallsyms_free) = {};
	KC_BUFFER(text);

	kc_buffer_add_text(&text, "ffffffff81000000 T _stext\n"
				  "ffffffff81000000 T __do_sys_read\n"
				  "ffffffff81000000 T sys_read\n"
				  "ffffffff81003000 t last\n"
				  "ffffffff81005000 T _etext\n"
				  "ffffffffc0001100 t second\t[disk]\n"
				  "ffffffffc0001000 t first\t[disk]\n"
				  "ffffffffc0900000 t other\t[net]\n"
				  "nonsense\n");
	kc_kallsyms_load(&table, &text);
	CHECK_TEXT(kernel_name(&table, 0xffffffff80ffffff), "none");
	CHECK_TEXT(kernel_name(&table, 0xffffffff81002fff), "sys_read");
	CHECK_TEXT(kernel_name(&table, 0xffffffff81004fff), "last");
	CHECK_TEXT(kernel_name(&table, 0xffffffff81005000), "none");
	CHECK_TEXT(kernel_name(&table, 0xffffffffc00010ff), "first");
	CHECK_TEXT(kc_kallsyms_find(&table, 0xffffffffc0001100)->module,
		   "disk");
	CHECK_TEXT(kernel_name(&table, 0xffffffffc0500000), "none");

	kc_buffer_add_text(&text, "0000000000000000 T hidden\n");
	kc_kallsyms_load(&table, &text);
	CHECK_TEXT(kernel_name(&table, 0xffffffff81000000), "none");
}

static const char *jit_name(const struct kc_jit_table *table, u64 address)
{
	const struct kc_jit_symbol *symbol = kc_jit_table_find(table, address);

	return symbol ? symbol->name : "none";
}

static void feed_in_pieces(struct kc_jit_table *table, const char *text)
{
	for (size_t left = strlen(text); left;) {
		size_t piece = 1 + test_below(min(left, 20UL));

		kc_jit_table_feed(table, (const u8 *)text, piece);
		text += piece;
		left -= piece;
	}
}

TEST(perf_map_takes_each_runtimes_spelling)
{
	struct kc_jit_table table __cleanup(kc_jit_table_free) = {};

	feed_in_pieces(&table,
		       "\ufeff1000 10 JS:*run /app/a b.js:7\n"
		       " Script:~ no address\n"
		       "0x0000000000002000 0x0000000000000020 int A.b(int)\r\n"
		       "\n"
		       "3000\t8\tpy::f:/x.py\n"
		       "ffffffffffffffff 2 wraps\n"
		       "4000 10 not finis");
	CHECK_TEXT(jit_name(&table, 0x100f), "JS:*run /app/a b.js:7");
	CHECK_TEXT(jit_name(&table, 0x1010), "none");
	CHECK_TEXT(jit_name(&table, 0x2000), "int A.b(int)");
	CHECK_TEXT(jit_name(&table, 0x3007), "py::f:/x.py");
	CHECK_TEXT(jit_name(&table, 0x4000), "none");
	CHECK_EQ(table.bad_lines, 2);
	CHECK_EQ(table.first_bad_line, 2);
	feed_in_pieces(&table, "hed\n");
	CHECK_TEXT(jit_name(&table, 0x4000), "not finished");
}

TEST(new_code_ends_the_code_that_it_overlaps)
{
	struct kc_jit_table table __cleanup(kc_jit_table_free) = {};
	int owner[256] = {};

	for (int id = 1; id < 2000; id++) {
		u64 start = test_below(240), size = 1 + test_below(16);
		char *line __autofree =
			kc_asprintf("%llx %llx %d\n", start, size, id);

		for (u64 at = start; at < start + size; at++)
			for (int dead = owner[at], i = 0; dead && i < 256; i++)
				owner[i] = owner[i] == dead ? 0 : owner[i];
		for (u64 at = start; at < start + size; at++)
			owner[at] = id;
		feed_in_pieces(&table, line);
		for (u64 at = 0; at < 256; at++)
			CHECK_EQ(strtol(jit_name(&table, at), NULL, 10),
				 owner[at]);
	}
}

TEST(full_tables_refuse_new_code_and_drop_what_it_replaces)
{
	atomic_ullong spent = KC_MAX_JIT_BYTES - 1;
	struct kc_jit_table table = { .spent = &spent };

	feed_in_pieces(&table, "1000 10 old\n2000 10 refused\n");
	CHECK(table.was_full);
	CHECK_TEXT(jit_name(&table, 0x1000), "old");
	CHECK_TEXT(jit_name(&table, 0x2000), "none");
	feed_in_pieces(&table, "1008 10 new\n");
	CHECK_TEXT(jit_name(&table, 0x1000), "none");
	feed_in_pieces(&table, "2000 10 fits\n");
	CHECK_TEXT(jit_name(&table, 0x2000), "fits");
	kc_jit_table_free(&table);
	CHECK_EQ(spent, KC_MAX_JIT_BYTES - 1);
}
