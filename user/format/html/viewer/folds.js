// SPDX-License-Identifier: MIT
// Decides which frames are folded: left out, or replaced by a placeholder such as "[kernel]".
import { KINDS } from "./model.js";

/** @import { Model } from "./model.js" */

/** These are folded unless the user asks to keep them. */
export const USUAL_FOLDS = ["scheduler", "start"];

/** Functions that start a thread or a program. They are folded only at the root of a stack. */
const THREAD_START = new RegExp(`^(${[
	"_start|_*clone3?|thread_start|start_thread|start|__libc_start_(call_)?main|libc_start_main_stage2",
	"(libc|libc-2|libpthread|libstdc\\+\\+)[-.].*\\+0x.*",
	"execute_native_thread_routine|std::thread::_State_impl<.*|std::sys::.*::thread_start",
	"ret_from_fork(_asm)?|kthread|runtime\\.goexit",
	// HotSpot, and then the JDK.
	"thread_native_entry|java_start|Thread::call_run|JavaThread::(run|thread_main_inner)|thread_entry",
	"(Thread)?JavaMain|invokeStaticMainWithArgs|jni_CallStaticVoidMethod|jni_invoke_static",
	"JavaCalls::call(_virtual|_helper)?|call_stub",
	"java.lang.Thread.run(With)?|java.util.concurrent.ThreadPoolExecutor(.Worker.run|.runWorker)",
	"pythread_wrapper|thread_run|Thread\\._bootstrap(_inner)?( .*)?",
].join("|")})$`);
const SCHEDULER = new RegExp(`^(${[
	"_*schedule(_timeout\\w*|_hrtimeout\\w*|_preempt_disabled)?|io_schedule(_timeout)?",
	"preempt_schedule\\w*|context_switch|__switch_to(_asm)?|finish_task_switch",
].join("|")})(\\.|$)`);

/**
 * Flags the stacks that consist only of the frames that start a thread.
 * @param {Model} model
 */
function findStarts({ data: { stacks: { count, parent, frame } }, functions, frameFunction }) {
	const starts = functions.map(({ name }) => THREAD_START.test(name));
	const flags = new Uint8Array(count);

	// A stripped program's _start has no name, and is known by what it calls.
	for (let stack = 1; stack < count; stack++)
		if (parent[stack] && !parent[parent[stack]] &&
			functions[frameFunction[frame[stack]]].name === "__libc_start_main")
			flags[parent[stack]] = 1;
	for (let stack = 1; stack < count; stack++)
		if ((!parent[stack] || flags[parent[stack]]) && starts[frameFunction[frame[stack]]])
			flags[stack] = 1;
	return flags;
}

/** What a profile has that can be folded. */
export class Folds {
	/** @param {Model} model */
	constructor(model) {
		const { frameKind, functions, frameFunction } = this.model = model;

		this.starts = findStarts(model);
		this.inScheduler = frameKind.map(({ family }, frame) =>
			family === "kernel" && SCHEDULER.test(functions[frameFunction[frame]].name));
		/** The folds that would change something. */
		this.offered = new Set(frameKind.map(({ fold }) => fold));
		// Without managed code, folding native frames would fold the whole program.
		if (!frameKind.some(({ family }) => family === "managed"))
			this.offered.delete("native");
		if (this.starts.includes(1))
			this.offered.add("start");
		if (this.inScheduler.includes(true))
			this.offered.add("scheduler");
	}

	/**
	 * Returns a function that tells what becomes of the innermost frame of one of the profile's
	 * stacks: its own id if it is kept, 0 if it is left out, or the negated id of a placeholder.
	 * One placeholder replaces each consecutive run of such frames.
	 * @param {string[]} folds names of folds, and keys of functions to leave out
	 * @returns {(stack: number) => number}
	 */
	apply(folds) {
		const { model, starts } = this, { frame: frameOf } = model.data.stacks;
		const omitted = folds.map((key) => model.functionWithKey(key));
		const start = folds.includes("start") && -model.makeFrame("[thread start]", KINDS.marker);
		const fates = this.inScheduler.map((inScheduler, frame) => {
			const { family, fold } = model.frameKind[frame];
			if (omitted.includes(model.frameFunction[frame]))
				return 0;
			if (folds.includes(family) && KINDS[family]?.fold)
				return -model.makeFrame(`[${family}]`, KINDS[family]);
			if (inScheduler && folds.includes("scheduler"))
				return -model.makeFrame("[scheduler]", KINDS.kernel);
			return fold && folds.includes(fold) ? 0 : frame;
		});

		return (stack) => starts[stack] && start || fates[frameOf[stack]];
	}
}
