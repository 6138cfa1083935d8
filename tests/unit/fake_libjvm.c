// SPDX-License-Identifier: GPL-2.0-only
/* The fake JVM's library, and the tables in which it describes its types. */
#include <elf.h>
#include <stdio.h>

#include "fake_jvm.h"
#include "runtime/hotspot/layout.h"
#include "runtime/hotspot/stubs.h"

#define AT FAKE_ADDRESS
#define SIZE_OF(type, member) sizeof((struct fake_##type){}.member)
#define FIELD(name, type, member)                           \
	{                                                   \
		name, offsetof(struct fake_##type, member), \
			SIZE_OF(type, member), false        \
	}
#define STATIC(name, member)                      \
	{                                         \
		name, AT(statics.member), 8, true \
	}
#define ROW(member) offsetof(struct fake_row, member)

static const struct {
	const char *name;
	u64 value;
} exports[] = {
	{ "Structs", AT(rows) },
	{ "StructEntryArrayStride", sizeof(struct fake_row) },
	{ "StructEntryTypeNameOffset", ROW(owner) },
	{ "StructEntryFieldNameOffset", ROW(name) },
	{ "StructEntryTypeStringOffset", ROW(type) },
	{ "StructEntryIsStaticOffset", ROW(is_static) },
	{ "StructEntryOffsetOffset", ROW(value) },
	{ "StructEntryAddressOffset", ROW(value) },
	{ "Types", AT(types) },
	{ "TypeEntryArrayStride", sizeof(struct fake_row) },
	{ "TypeEntryTypeNameOffset", ROW(owner) },
	{ "TypeEntrySizeOffset", ROW(value) },
}, types[] = {
	{ "u1", 1 },
	{ "u2", 2 },
	{ "u4", 4 },
	{ "JavaFrameAnchor", 24 },
	{ "HeapBlock", offsetof(struct fake_block, blob) },
	{ "CodeBlob", sizeof(struct fake_blob) },
	{ "nmethod", sizeof(struct fake_blob) },
	{ "PcDesc", sizeof(struct fake_pc) },
	{ "ConstMethod", sizeof(struct fake_constant) },
	{ "ConstantPool", offsetof(struct fake_pool, slots) },
	{ "JVMFlag", sizeof(struct fake_flag) },
	/* A constant, but those are read into the same table. */
	{ "markWord::klass_shift", FAKE_CLASS_SHIFT },
};

struct field {
	const char *name;
	u64 value;
	size_t width;
	bool is_static;
};

static const struct field fields[] = {
	STATIC("Abstract_VM_Version::_vm_major_version", version),
	STATIC("StubRoutines::_call_stub_return_address", call_stub_return),
	STATIC("CodeCache::_heaps", heaps),
	STATIC("Universe::_collectedHeap", java_heap),
	STATIC("JVMFlag::flags", flags),
	STATIC("JVMFlag::numFlags", flag_count),
	STATIC("CompressedOops::_base", zero),
	STATIC("CompressedOops::_shift", zero),
	STATIC("CompressedKlassPointers::_base", zero),
	STATIC("CompressedKlassPointers::_shift", zero),
	{ "JavaCallWrapper::_anchor", 0, 8, false },
	{ "JavaFrameAnchor::_last_Java_sp", 0, 8, false },
	{ "JavaFrameAnchor::_last_Java_pc", 8, 8, false },
	{ "JavaFrameAnchor::_last_Java_fp", 16, 8, false },
	{ "CollectedHeap::_total_collections", 0, 4, false },
	{ "CollectedHeap::_is_gc_active", AT(in_pause) - AT(collections), 1,
	  false },
	FIELD("GrowableArrayBase::_len", list, length),
	FIELD("GrowableArray<int>::_data", list, data),
	FIELD("CodeHeap::_memory", heap, low),
	FIELD("CodeHeap::_segmap", heap, map_low),
	FIELD("CodeHeap::_log2_segment_size", heap, shift),
	FIELD("VirtualSpace::_low_boundary", heap, low),
	FIELD("VirtualSpace::_high_boundary", heap, high),
	FIELD("HeapBlock::Header::_used", block, used),
	FIELD("CodeBlob::_name", blob, name),
	FIELD("CodeBlob::_size", blob, size),
	FIELD("CodeBlob::_code_offset", blob, code),
	FIELD("CodeBlob::_data_offset", blob, data),
	FIELD("CodeBlob::_frame_size", blob, frame_words),
	FIELD("CodeBlob::_frame_complete_offset", blob, frame_complete),
	FIELD("nmethod::_method", blob, method),
	FIELD("nmethod::_compile_id", blob, id),
	FIELD("nmethod::_comp_level", blob, tier),
	FIELD("nmethod::_stub_offset", blob, stubs),
	FIELD("nmethod::_orig_pc_offset", blob, original_pc),
	FIELD("nmethod::_deopt_handler_offset", blob, deopt),
	FIELD("nmethod::_scopes_pcs_offset", blob, pcs),
	FIELD("nmethod::_dependencies_offset", blob, pcs_end),
	FIELD("nmethod::_scopes_data_offset", blob, scopes),
	FIELD("nmethod::_metadata_offset", blob, metadata),
	FIELD("PcDesc::_pc_offset", pc, offset),
	FIELD("PcDesc::_scope_decode_offset", pc, scope),
	FIELD("Method::_constMethod", method, constant),
	FIELD("ConstMethod::_constMethod_size", constant, words),
	FIELD("ConstMethod::_constants", constant, pool),
	FIELD("ConstMethod::_flags", constant, flags),
	FIELD("ConstMethod::_code_size", constant, code_length),
	FIELD("ConstMethod::_name_index", constant, name),
	FIELD("ConstantPool::_length", pool, length),
	FIELD("ConstantPool::_pool_holder", pool, holder),
	FIELD("Klass::_name", class, name),
	FIELD("Klass::_class_loader_data", class, loader_data),
	FIELD("Klass::_super", class, super),
	FIELD("Klass::_layout_helper", class, shape),
	FIELD("InstanceKlass::_constants", class, pool),
	FIELD("Symbol::_length", symbol, length),
	FIELD("Symbol::_body", symbol, body[0]),
	FIELD("Array<int>::_length", fields, length),
	FIELD("Array<u1>::_data", fields, stream[0]),
	FIELD("JVMFlag::_name", flag, name),
	FIELD("JVMFlag::_addr", flag, value),
	FIELD("JVMFlag::_flags", flag, origin),
	FIELD("JavaThread::_osthread", thread, os),
	FIELD("JavaThread::_threadObj", thread, object),
	FIELD("JavaThread::_anchor", thread, anchor[0]),
	FIELD("JavaThread::_stack_base", thread, stack_top),
	FIELD("JavaThread::_stack_size", thread, stack_length),
	FIELD("OSThread::_thread_id", thread, id),
	FIELD("JavaThread::_current_pending_monitor", thread, monitor),
	FIELD("ObjectMonitor::_object", monitor, object),
	FIELD("ObjectMonitor::_owner", monitor, owner),
	{}
};

static const struct field fields_of_8[] = {
	STATIC("CodeCache::_heap", heaps),
	STATIC("Threads::_thread_list", threads),
	FIELD("JavaThread::_next", thread, next),
	FIELD("InstanceKlass::_fields", class, fields),
	FIELD("InstanceKlass::_java_fields_count", class, field_count),
	{}
};

static const struct field fields_since_21[] = {
	STATIC("ThreadsSMRSupport::_java_thread_list", threads),
	FIELD("ThreadsList::_length", list, length),
	FIELD("ThreadsList::_threads", list, data),
	FIELD("InstanceKlass::_fieldinfo_stream", class, fields),
	FIELD("JavaThread::_lock_stack", thread, locks),
	FIELD("LockStack::_top", lock_stack, top),
	FIELD("LockStack::_base[0]", lock_stack, base[0]),
	STATIC("ZGlobalsForVMStructs::_ZPointerLoadShift", zero),
	{}
};

/* What 25 keeps outside a blob stays inside here, so the offsets still hold. */
static const struct field fields_of_25[] = {
	FIELD("JavaThread::_monitor_owner_id", thread, owner_id),
	FIELD("nmethod::_immutable_data", blob, side_data),
	FIELD("nmethod::_immutable_data_size", blob, pcs),
	FIELD("CodeBlob::_mutable_data", blob, side_data),
	FIELD("CodeBlob::_mutable_data_size", blob, scopes),
	{}
};

static const struct field fields_of_counters[] = {
	STATIC("PerfMemory::_prologue", counters),
	FIELD("PerfDataPrologue::used", counters, used),
	FIELD("PerfDataPrologue::entry_offset", counters, first),
	FIELD("PerfDataEntry::entry_length", counter, length),
	FIELD("PerfDataEntry::name_offset", counter, name),
	FIELD("PerfDataEntry::data_offset", counter, data),
	{}
};

static const struct field fields_of_loaders[] = {
	{ "ClassLoaderData::_class_loader", 0, 8, false }, {}
};

static const struct field fields_of_virtual[] = {
	FIELD("JavaThread::_vthread", thread, current),
	FIELD("JavaThread::_current_waiting_monitor", thread, waiting),
	FIELD("JavaThread::_thread_state", thread, state),
	FIELD("Klass::_next_link", class, next),
	FIELD("Klass::_java_mirror", class, mirror),
	{ "ClassLoaderData::_klasses", 0, 8, false },
	STATIC("vmClasses::_klasses[static_cast<int>(vmClassID::Object_klass_knum)]",
	       object_class),
	{}
};

static u64 add_text(struct fake_jvm *jvm, const char *text, size_t length)
{
	char *copy = jvm->memory.strings + jvm->strings_used;

	memcpy(copy, text, length);
	jvm->strings_used += length + 1;
	return fake_address_of(jvm, copy);
}

u64 fake_jvm_string(struct fake_jvm *jvm, const char *text)
{
	return add_text(jvm, text, strlen(text));
}

static struct fake_row *add_rows(struct fake_jvm *jvm, struct fake_row *row,
				 const struct field *field)
{
	for (; field->name; field++) {
		const char *own = strrchr(field->name, ':') + 1;
		size_t width = field->width;

		*row++ = (struct fake_row){
			add_text(jvm, field->name, own - 2 - field->name),
			fake_jvm_string(jvm, own),
			width < 8 ? jvm->memory.types[width / 2].owner : 0,
			field->is_static, field->value
		};
	}
	return row;
}

void fake_libjvm_build_tables(struct fake_jvm *jvm)
{
	struct fake_memory *m = &jvm->memory;
	struct fake_row *row;

	for (size_t i = 0; i < ARRAY_SIZE(exports); i++)
		m->exports[i] = exports[i].value;
	for (size_t i = 0; i < ARRAY_SIZE(types); i++)
		m->types[i] = (struct fake_row){ .owner = fake_jvm_string(
							 jvm, types[i].name),
						 .value = types[i].value };
	row = add_rows(jvm, m->rows, fields);
	row = add_rows(jvm, row,
		       fake_is_old(jvm) ? fields_of_8 : fields_since_21);
	if (jvm->traits & FAKE_JDK_25)
		row = add_rows(jvm, row, fields_of_25);
	if (jvm->traits & FAKE_COUNTERS)
		row = add_rows(jvm, row, fields_of_counters);
	if (jvm->traits & FAKE_LOADERS)
		row = add_rows(jvm, row, fields_of_loaders);
	if (jvm->traits & FAKE_VIRTUAL)
		add_rows(jvm, row, fields_of_virtual);
	m->statics = (struct fake_statics){
		.version = jvm->traits & FAKE_JDK_25 ? 25 : 21,
		.call_stub_return = AT(call_stub.code[8]),
		.heaps = fake_is_old(jvm) ? AT(heap) : AT(heaps),
		.threads = fake_is_old(jvm) ? AT(thread) : AT(threads),
		.java_heap = AT(collections),
		.flags = AT(flags),
		.flag_count = ARRAY_SIZE(m->flags),
		.counters = AT(counters),
	};
}

struct image {
	Elf64_Ehdr header;
	Elf64_Phdr code, data;
	Elf64_Shdr sections[3];
	Elf64_Sym symbols[5 + ARRAY_SIZE(exports)];
	char names[5 + ARRAY_SIZE(exports)][64];
};

static void set_symbol(struct image *image, size_t index, const char *prefix,
		       const char *name, u64 address)
{
	snprintf(image->names[index], sizeof(*image->names), "%s%s", prefix,
		 name);
	image->symbols[index] = (Elf64_Sym){
		.st_name = index * sizeof(*image->names),
		.st_info = STT_OBJECT,
		.st_shndx = 1,
		.st_value = address - FAKE_LIBJVM,
	};
}

struct kc_binary *fake_libjvm(void)
{
	struct image image = {
		.header = { .e_type = ET_DYN,
			    .e_machine = EM_X86_64,
			    .e_version = EV_CURRENT,
			    .e_entry = FAKE_ENTRY,
			    .e_phoff = offsetof(struct image, code),
			    .e_shoff = offsetof(struct image, sections),
			    .e_phentsize = sizeof(Elf64_Phdr),
			    .e_phnum = 2,
			    .e_shentsize = sizeof(Elf64_Shdr),
			    .e_shnum = 3,
			    .e_shstrndx = 1 },
		.code = { .p_type = PT_LOAD,
			  .p_flags = PF_X,
			  .p_filesz = sizeof(image) },
		.data = { .p_type = PT_LOAD,
			  .p_flags = PF_W,
			  .p_vaddr = AT(flag_values) - FAKE_LIBJVM,
			  .p_memsz = SIZE_OF(memory, flag_values) },
	};

	memcpy(image.header.e_ident, ELFMAG "\2\1\1", SELFMAG + 3);
	image.sections[1] =
		(Elf64_Shdr){ .sh_type = SHT_STRTAB,
			      .sh_offset = offsetof(struct image, names),
			      .sh_size = sizeof(image.names) };
	image.sections[2] =
		(Elf64_Shdr){ .sh_type = SHT_DYNSYM,
			      .sh_offset = offsetof(struct image, symbols),
			      .sh_size = sizeof(image.symbols),
			      .sh_link = 1,
			      .sh_entsize = sizeof(Elf64_Sym) };
	set_symbol(&image, 1, "", KC_JVM_MARKINGS_SYMBOL, AT(markings));
	set_symbol(&image, 2, "", KC_JVM_STUB_LIST_SYMBOL, AT(stub_list));
	/* Without it, a fuzzer spends a third of its time guessing this. */
	set_symbol(&image, 3, "", "_start", FAKE_LIBJVM + FAKE_ENTRY);
	image.symbols[3].st_info = STT_FUNC;
	image.symbols[3].st_size = 4;
	set_symbol(&image, 4, "", KC_JVM_DEFLATION_SYMBOL, AT(deflations));
	for (size_t i = 0; i < ARRAY_SIZE(exports); i++)
		set_symbol(&image, i + 5, "gHotSpotVM", exports[i].name,
			   AT(exports) + 8 * i);
	return kc_binary_from_bytes(&image, sizeof(image));
}
