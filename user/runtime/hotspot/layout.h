/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Describes how HotSpot's C++ structures differ between releases. Supporting a
 * new release should take no more than another name in a row of KC_JVM_FIELDS,
 * or another row of quirks[] in layout.c. virtual_layout.h describes the Java
 * classes of virtual threads.
 */
#ifndef KC_RUNTIME_HOTSPOT_LAYOUT_H
#define KC_RUNTIME_HOTSPOT_LAYOUT_H

#include "runtime/hotspot/tables.h"

/* The releases that the tests cover, for messages. */
#define KC_JVM_RELEASES "8 to 27"

/*
 * For a field in KC_JVM_FIELDS, the feature of kcollect that cannot work if the
 * JVM lacks that field.
 */
enum kc_jvm_need {
	KC_JVM_FOR_STACKS,
	KC_JVM_FOR_FLAGS,
	KC_JVM_FOR_THREADS,
	KC_JVM_FOR_LOCKS,
	KC_JVM_FOR_VIRTUAL, /* virtual threads */
	/*
	 * The field may be absent. Its presence selects between layouts, or
	 * enables a minor feature.
	 */
	KC_JVM_OPTIONAL,
};

/*
 * Each row has an id, the enum kc_jvm_need of the field, and the names that the
 * field has had in the JVM's VMStructs tables, separated by spaces. The first
 * name that is found is used. If none is found, messages give the newest name:
 * the one marked with *, or else the first.
 */
/* clang-format off */
#define KC_JVM_FIELDS(X) \
	X(VERSION, STACKS, "Abstract_VM_Version::_vm_major_version") \
	X(CALL_STUB_RETURN, STACKS, "StubRoutines::_call_stub_return_address") \
	X(WRAPPER_ANCHOR, STACKS, "JavaCallWrapper::_anchor") \
	X(ANCHOR_SIZE, STACKS, "JavaFrameAnchor") \
	X(ANCHOR_SP, STACKS, "JavaFrameAnchor::_last_Java_sp") \
	X(ANCHOR_FP, STACKS, "JavaFrameAnchor::_last_Java_fp") \
	X(ANCHOR_PC, STACKS, "JavaFrameAnchor::_last_Java_pc") \
	\
	X(HEAPS, STACKS, "CodeCache::_heaps CodeCache::_heap") \
	X(ONLY_HEAP, OPTIONAL, "CodeCache::_heap") \
	X(LIST_LENGTH, STACKS, "GrowableArrayBase::_len GenericGrowableArray::_len") \
	X(LIST_DATA, STACKS, "GrowableArray<int>::_data") \
	X(HEAP_MEMORY, STACKS, "CodeHeap::_memory") \
	X(HEAP_SEGMENT_MAP, STACKS, "CodeHeap::_segmap") \
	X(HEAP_SEGMENT_SHIFT, STACKS, "CodeHeap::_log2_segment_size") \
	X(SPACE_LOW, STACKS, "VirtualSpace::_low_boundary") \
	X(SPACE_HIGH, STACKS, "VirtualSpace::_high_boundary") \
	X(BLOCK_SIZE, STACKS, "HeapBlock") \
	X(BLOCK_USED, STACKS, "HeapBlock::Header::_used") \
	\
	X(BLOB_SIZE, STACKS, "CodeBlob") \
	X(BLOB_NAME, STACKS, "CodeBlob::_name") \
	X(BLOB_LENGTH, STACKS, "CodeBlob::_size") \
	X(BLOB_CODE, STACKS, "CodeBlob::_code_begin *CodeBlob::_code_offset") \
	X(BLOB_DATA, STACKS, "CodeBlob::_data_offset") \
	X(BLOB_FRAME_WORDS, STACKS, "CodeBlob::_frame_size") \
	X(BLOB_FRAME_COMPLETE, STACKS, "CodeBlob::_frame_complete_offset") \
	X(BLOB_MUTABLE, OPTIONAL, "CodeBlob::_mutable_data") \
	X(BLOB_MUTABLE_LENGTH, OPTIONAL, "CodeBlob::_mutable_data_size") \
	\
	X(NMETHOD_SIZE, STACKS, "nmethod") \
	X(NMETHOD_METHOD, STACKS, "CompiledMethod::_method *nmethod::_method") \
	X(NMETHOD_ID, STACKS, "nmethod::_compile_id") \
	X(NMETHOD_TIER, STACKS, "nmethod::_comp_level") \
	X(NMETHOD_STUBS, STACKS, "nmethod::_stub_offset") \
	X(NMETHOD_ORIGINAL_PC, STACKS, "nmethod::_orig_pc_offset") \
	X(NMETHOD_DEOPT, STACKS, "CompiledMethod::_deopt_handler_begin " \
	  "nmethod::_deoptimize_offset nmethod::_deopt_handler_offset " \
	  "*nmethod::_deopt_handler_entry_offset") \
	X(NMETHOD_DEOPT_HANDLE, OPTIONAL, "CompiledMethod::_deopt_mh_handler_begin " \
	  "nmethod::_deoptimize_mh_offset nmethod::_deopt_mh_handler_offset") \
	X(NMETHOD_IMMUTABLE, OPTIONAL, "nmethod::_immutable_data") \
	X(NMETHOD_PCS, STACKS, "nmethod::_scopes_pcs_offset") \
	X(NMETHOD_PCS_END, STACKS, "nmethod::_dependencies_offset *nmethod::_scopes_data_offset") \
	X(NMETHOD_SCOPES, STACKS, "CompiledMethod::_scopes_data_begin " \
	  "*nmethod::_scopes_data_offset") \
	X(NMETHOD_SCOPES_END, STACKS, "nmethod::_immutable_data_size nmethod::_scopes_pcs_offset") \
	X(NMETHOD_METADATA, STACKS, "nmethod::_metadata_offset *CodeBlob::_relocation_size") \
	X(PC_SIZE, STACKS, "PcDesc") \
	X(PC_OFFSET, STACKS, "PcDesc::_pc_offset") \
	X(PC_SCOPE, STACKS, "PcDesc::_scope_decode_offset") \
	\
	X(METHOD_CONST, STACKS, "Method::_constMethod") \
	X(CONST_SIZE, STACKS, "ConstMethod") \
	X(CONST_WORDS, STACKS, "ConstMethod::_constMethod_size") \
	X(CONST_POOL, STACKS, "ConstMethod::_constants") \
	X(CONST_FLAGS, STACKS, "ConstMethod::_flags._flags ConstMethod::_flags") \
	X(CONST_CODE_LENGTH, STACKS, "ConstMethod::_code_size") \
	X(CONST_NAME, STACKS, "ConstMethod::_name_index") \
	X(POOL_SIZE, STACKS, "ConstantPool") \
	X(POOL_LENGTH, STACKS, "ConstantPool::_length") \
	X(POOL_CLASS, STACKS, "ConstantPool::_pool_holder") \
	X(POOL_SOURCE, OPTIONAL, "ConstantPool::_source_file_name_index") \
	X(CLASS_SOURCE, OPTIONAL, "InstanceKlass::_source_file_name_index") \
	X(CLASS_NAME, STACKS, "Klass::_name") \
	X(CLASS_POOL, STACKS, "InstanceKlass::_constants") \
	X(CLASS_LOADER_DATA, OPTIONAL, "Klass::_class_loader_data " \
	  "InstanceKlass::_class_loader_data") \
	X(DATA_LOADER, OPTIONAL, "ClassLoaderData::_class_loader") \
	X(DATA_HAS_HANDLE, OPTIONAL, "ClassLoaderData::_klasses") \
	X(SYMBOL_LENGTH, STACKS, "Symbol::_length") \
	X(SYMBOL_TEXT, STACKS, "Symbol::_body") \
	\
	X(JAVA_HEAP, STACKS, "Universe::_collectedHeap") \
	X(COLLECTIONS, STACKS, "CollectedHeap::_total_collections") \
	X(IN_PAUSE, OPTIONAL, "CollectedHeap::_is_stw_gc_active CollectedHeap::_is_gc_active") \
	X(COUNTERS, OPTIONAL, "PerfMemory::_prologue") \
	X(COUNTERS_USED, OPTIONAL, "PerfDataPrologue::used") \
	X(COUNTERS_FIRST, OPTIONAL, "PerfDataPrologue::entry_offset") \
	X(COUNTER_LENGTH, OPTIONAL, "PerfDataEntry::entry_length") \
	X(COUNTER_NAME, OPTIONAL, "PerfDataEntry::name_offset") \
	X(COUNTER_DATA, OPTIONAL, "PerfDataEntry::data_offset") \
	\
	X(FLAGS, FLAGS, "JVMFlag::flags Flag::flags") \
	X(FLAG_COUNT, FLAGS, "JVMFlag::numFlags Flag::numFlags") \
	X(FLAG_SIZE, FLAGS, "JVMFlag Flag") \
	X(FLAG_NAME, FLAGS, "JVMFlag::_name Flag::_name") \
	X(FLAG_VALUE, FLAGS, "JVMFlag::_addr Flag::_addr") \
	X(FLAG_ORIGIN, FLAGS, "JVMFlag::_flags Flag::_flags") \
	\
	X(THREADS, THREADS, "ThreadsSMRSupport::_java_thread_list Threads::_thread_list") \
	X(THREADS_LENGTH, OPTIONAL, "ThreadsList::_length") \
	X(THREADS_DATA, OPTIONAL, "ThreadsList::_threads") \
	X(THREAD_NEXT, OPTIONAL, "JavaThread::_next") \
	X(THREAD_OS, THREADS, "JavaThread::_osthread *Thread::_osthread") \
	X(THREAD_OBJECT, THREADS, "JavaThread::_threadObj") \
	X(THREAD_ANCHOR, THREADS, "JavaThread::_anchor") \
	X(THREAD_STACK_TOP, THREADS, "JavaThread::_stack_base Thread::_stack_base") \
	X(THREAD_STACK_LENGTH, THREADS, "JavaThread::_stack_size Thread::_stack_size") \
	X(THREAD_STATE, OPTIONAL, "JavaThread::_thread_state") \
	X(OS_THREAD_ID, THREADS, "OSThread::_thread_id") \
	\
	X(THREAD_MONITOR, LOCKS, "JavaThread::_current_pending_monitor " \
	  "Thread::_current_pending_monitor") \
	X(MONITOR_OBJECT, LOCKS, "ObjectMonitor::_object") \
	X(MONITOR_OWNER, LOCKS, "ObjectMonitor::_owner") \
	X(THREAD_OWNER_ID, OPTIONAL, "JavaThread::_monitor_owner_id") \
	X(THREAD_LOCK_STACK, OPTIONAL, "JavaThread::_lock_stack") \
	X(LOCK_STACK_TOP, OPTIONAL, "LockStack::_top") \
	X(LOCK_STACK_BASE, OPTIONAL, "LockStack::_base[0]") \
	\
	X(THREAD_CURRENT, VIRTUAL, "JavaThread::_vthread") \
	X(THREAD_WAITING, VIRTUAL, "JavaThread::_current_waiting_monitor") \
	X(OBJECT_CLASS, VIRTUAL, \
	  "vmClasses::_klasses[static_cast<int>(vmClassID::Object_klass_knum)]") \
	X(DATA_CLASSES, VIRTUAL, "ClassLoaderData::_klasses") \
	X(CLASS_NEXT, VIRTUAL, "Klass::_next_link") \
	X(CLASS_MIRROR, VIRTUAL, "Klass::_java_mirror") \
	\
	X(OOP_BASE, THREADS, "CompressedOops::_base CompressedOops::_narrow_oop._base " \
	  "Universe::_narrow_oop._base") \
	X(OOP_SHIFT, THREADS, "CompressedOops::_shift CompressedOops::_narrow_oop._shift " \
	  "Universe::_narrow_oop._shift") \
	X(CLASS_BASE, THREADS, "CompressedKlassPointers::_base " \
	  "CompressedKlassPointers::_narrow_klass._base Universe::_narrow_klass._base") \
	X(CLASS_SHIFT, THREADS, "CompressedKlassPointers::_shift " \
	  "CompressedKlassPointers::_narrow_klass._shift Universe::_narrow_klass._shift") \
	X(CLASS_FIELD_COUNT, OPTIONAL, "InstanceKlass::_java_fields_count") \
	X(MARK_CLASS_SHIFT, OPTIONAL, "markWord::klass_shift") \
	X(Z_SHIFTED_POINTERS, OPTIONAL, "ZGlobalsForVMStructs::_ZPointerLoadShift") \
	X(CLASS_SUPER, THREADS, "Klass::_super") \
	X(CLASS_SHAPE, THREADS, "Klass::_layout_helper") \
	X(CLASS_FIELDS, THREADS, "InstanceKlass::_fieldinfo_stream InstanceKlass::_fields") \
	X(CLASS_FIELD_STREAM, OPTIONAL, "InstanceKlass::_fieldinfo_stream") \
	X(ARRAY_LENGTH, THREADS, "Array<int>::_length") \
	X(ARRAY_DATA, THREADS, "Array<u1>::_data")
/* clang-format on */

#define KC_JVM_FIELD_ID(id, need, names) JVM_##id,
enum kc_jvm_field {
	KC_JVM_FIELDS(KC_JVM_FIELD_ID) JVM_FIELD_COUNT
};

/*
 * Counters that show whether compiled code may have been freed since a sample
 * was taken (see epoch.h). A JVM has one of the two, and increments it at least
 * twice between running compiled code and freeing that code. The first counts
 * the sweeper's passes, up to JDK 19. The second counts the starts and ends of
 * GC marking, in later releases. A stripped libjvm has neither symbol.
 */
#define KC_JVM_SWEEPS_SYMBOL "_ZN14NMethodSweeper11_traversalsE"
#define KC_JVM_MARKINGS_SYMBOL "_ZN9CodeCache9_gc_epochE"
/*
 * A counter that is incremented when a GC cycle starts. It is needed for
 * Shenandoah, which leaves CollectedHeap::_total_collections at 0.
 */
#define KC_JVM_GC_ID_SYMBOL "_ZN4GCId8_next_idE"
/*
 * A timestamp that changes when the JVM starts to deflate idle monitors. It
 * exists from JDK 15 on.
 */
#define KC_JVM_DEFLATION_SYMBOL \
	"_ZN18ObjectSynchronizer29_last_async_deflation_time_nsE"
/*
 * From JDK 13 on: the times and the operation of the latest safepoint, as
 * -Xlog:safepoint prints them, and the array of the operations' names.
 */
#define KC_JVM_SAFEPOINT_BEGIN_SYMBOL \
	"_ZN16SafepointTracing29_last_safepoint_begin_time_nsE"
#define KC_JVM_SAFEPOINT_SYNC_SYMBOL \
	"_ZN16SafepointTracing28_last_safepoint_sync_time_nsE"
#define KC_JVM_SAFEPOINT_END_SYMBOL \
	"_ZN16SafepointTracing27_last_safepoint_end_time_nsE"
#define KC_JVM_SAFEPOINT_TYPE_SYMBOL "_ZN16SafepointTracing13_current_typeE"
#define KC_JVM_OPERATIONS_SYMBOL "_ZN12VM_Operation6_namesE"

/* The class of the threads on which the JDK runs virtual threads. */
#define KC_JVM_CARRIER_CLASS "jdk/internal/misc/CarrierThread"

/* HotSpot's conventions on one architecture, in all releases. */
struct kc_jvm_abi {
	/* The register that holds the interpreter's bytecode pointer (bcp). */
	u8 bytecode_register;
	/*
	 * A mask of the registers from which a prologue may store values that
	 * unwinding needs, such as the caller's fp or the return address. The
	 * prologue analysis (prologue.h) ignores stores of other registers.
	 */
	u64 frame_registers;
	/*
	 * The offset of the JavaCallWrapper pointer, from the call stub's fp.
	 */
	int call_wrapper_offset;
};

extern const struct kc_jvm_abi kc_jvm_x86_64, kc_jvm_arm64;

/* The differences between releases that the JVM's tables do not describe. */
struct kc_jvm_quirks {
	/* Where an interpreter frame saves its bcp, in words from fp. */
	int bytecode_slot;
	/*
	 * The register that holds the caller's sp on the way into the
	 * interpreter.
	 */
	u8 sender_sp;
	/* The offset of StubCodeDesc::_begin, in words; _end follows it. */
	u8 stub_span_word;
	/*
	 * What the JVM adds to each byte when it writes a number to a
	 * compressed stream.
	 */
	u8 stream_bias;
	bool has_sweeper; /* if false, only a GC frees code */
};

struct kc_jvm_layout {
	/*
	 * Each field's entry in the VMStructs tables. An entry's width is 0 if
	 * the JVM lacks the field.
	 */
	struct kc_jvm_entry fields[JVM_FIELD_COUNT];
	/*
	 * For each enum kc_jvm_need, the newest name of the first field that
	 * the JVM lacks, or NULL if it lacks none. The name ends at a space or
	 * NUL.
	 */
	const char *missing[KC_JVM_OPTIONAL];
};

struct kc_isa;

void kc_jvm_layout_choose(struct kc_jvm_layout *layout,
			  const struct kc_jvm_tables *tables);
struct kc_jvm_quirks kc_jvm_quirks_of(unsigned int release,
				      const struct kc_isa *isa);

#endif
