// SPDX-License-Identifier: MIT
// The table of stacks that all views work on. It starts as the profile's
// stacks. If the user folds a kind of frame, those frames are dropped or
// merged. If the user groups the samples, as by thread, each group gets a root.
import { makeNumbers } from "./data.js";
import { KINDS } from "./model.js";

/** @import { Numbers } from "./data.js" */
/** @import { Model } from "./model.js" */

/** Stack 0 is the root, and parents come before their children. */
export class Shape {
	/**
	 * @param {Model} model
	 * @param {Numbers} parent
	 * @param {Numbers} frame
	 * @param {ArrayLike<number>} stackOfTotal
	 */
	constructor(model, parent, frame, stackOfTotal) {
		const count = parent.length, { frameFunction } = model;
		const func = makeNumbers(count, model.functions.length);
		const firstChild = new Int32Array(count), nextSibling = new Int32Array(count);

		for (let stack = 1; stack < count; stack++) {
			func[stack] = frameFunction[frame[stack]];
			nextSibling[stack] = firstChild[parent[stack]];
			firstChild[parent[stack]] = stack;
		}
		this.count = count;
		this.parent = parent;
		this.frame = frame;
		this.stackOfTotal = stackOfTotal;
		this.func = func;
		this.firstChild = firstChild;
		this.nextSibling = nextSibling;
	}

	/**
	 * Visits each stack, unless one of its ancestors has the same key. So a
	 * recursive function is counted only once.
	 * @param {number} keyCount
	 * @param {(stack: number) => number} keyOf gives a stack's key, or a
	 *     negative number to skip that stack
	 * @param {(stack: number, key: number) => void} visit
	 */
	forEachOutermost(keyCount, keyOf, visit) {
		const onPath = new Int32Array(keyCount);
		for (let stack = this.firstChild[0]; stack;) {
			const key = keyOf(stack);
			if (key >= 0 && !onPath[key]++)
				visit(stack, key);
			let next = this.firstChild[stack];
			for (; !next && stack; stack = this.parent[stack]) {
				const left = keyOf(stack);
				if (left >= 0)
					onPath[left]--;
				next = this.nextSibling[stack];
			}
			stack = next;
		}
	}
}

/** @param {Model} model */
export function plainShape(model) {
	const { stacks, totals } = model.data;
	return new Shape(model, stacks.parent, stacks.frame, totals.stack);
}

/**
 * Returns a function that names the group of a row of `totals`, the table that sums the samples by
 * event, thread, stack and attributes. Returns null if the samples are not grouped.
 * @param {Model} model
 * @param {string} grouping
 * @returns {((total: number) => string) | null}
 */
function groupNameFunction(model, grouping) {
	const { totals, threads, strings } = model.data;
	/** @param {(thread: number) => string} name */
	const byThread = (name) => {
		const names = Array.from(threads.tid, (_, thread) => `[${name(thread) || "unknown"}]`);
		return (/** @type {number} */ total) => names[totals.thread[total]];
	};
	const key = grouping.slice("by:".length);

	if (grouping === "thread")
		return byThread((thread) => model.threadName(thread));
	if (grouping === "pool")
		return byThread((thread) => model.poolName(thread));
	if (grouping === "process")
		return byThread((thread) => `${strings[threads.process[thread]]} pid=${threads.pid[thread]}`);
	if (grouping.startsWith("by:"))
		return (total) => `[${key}: ${model.attribute(totals.attributes[total], key) || "none"}]`;
	return null;
}

/**
 * Returns a map from each group's name to the numbers of its rows in `totals`.
 * @param {number} count
 * @param {((total: number) => string) | null} nameOf
 */
function groupTotals(count, nameOf) {
	/** @type {Map<string, number[]>} */
	const groups = new Map();
	for (let total = 0; total < count; total++) {
		const name = nameOf?.(total) ?? "";
		if (!groups.get(name)?.push(total))
			groups.set(name, [total]);
	}
	return groups;
}

/**
 * Returns what becomes of each frame: its own id if it is kept, or 0 if it is dropped. A folded
 * kernel or native frame gets the negated id of the placeholder frame "[kernel]" or "[native]".
 * One placeholder then replaces each consecutive run of such frames.
 * @param {Model} model
 * @param {string[]} folds
 */
function foldFrames(model, folds) {
	return model.frameKind.slice().map((kind, frame) => {
		if (folds.includes(kind.family) && KINDS[kind.family]?.fold)
			return -model.makeFrame(`[${kind.family}]`, KINDS[kind.family]);
		return kind.fold && folds.includes(kind.fold) ? 0 : frame;
	});
}

/**
 * @param {Model} model
 * @param {Shape} plain
 * @param {string} grouping
 * @param {string} folding
 */
export function reshape(model, plain, grouping, folding) {
	const nameOf = groupNameFunction(model, grouping);
	if (!nameOf && !folding)
		return plain;

	const folded = foldFrames(model, folding.split("."));
	const parents = [0], frames = [0];
	const stackOfTotal = new Int32Array(model.data.totals.count);
	// For each stack of `plain`: the id of its latest copy in the new
	// table, and the root of the group that has that copy.
	const copies = new Int32Array(plain.count), copiedUnder = new Int32Array(plain.count).fill(-1);
	/** @type {(parent: number, frame: number) => number} */
	const add = (parent, frame) => {
		if (!frame || frames[parent] === -frame)
			return parent;
		parents.push(parent);
		return frames.push(Math.abs(frame)) - 1;
	};

	for (const [name, totals] of groupTotals(stackOfTotal.length, nameOf)) {
		const root = name ? add(0, model.makeFrame(name, KINDS.marker)) : 0;
		for (const total of totals) {
			const path = [];
			let stack = plain.stackOfTotal[total];
			for (; stack && copiedUnder[stack] !== root; stack = plain.parent[stack])
				path.push(stack);
			let copy = stack ? copies[stack] : root;
			for (stack of path.reverse()) {
				// Keep an inlined frame that has no caller to be folded into.
				const frame = folded[plain.frame[stack]] || (copy ? 0 : plain.frame[stack]);
				copies[stack] = copy = add(copy, frame);
				copiedUnder[stack] = root;
			}
			stackOfTotal[total] = copy;
		}
	}
	return new Shape(model, new Int32Array(parents), new Int32Array(frames), stackOfTotal);
}
