// SPDX-License-Identifier: MIT
// The ways to group samples, and the names of the groups. It works on the rows of `totals`, the
// table that sums the samples by event, thread, stack and attributes.
import { formatWeight } from "./format.js";
import { nameLocks } from "./waits.js";

/** @import { Model } from "./model.js" */

/**
 * The words for the keys of attributes (profile/waits.h and others). A key that is missing here is
 * its own title. An empty title marks a key that is of no use for grouping.
 */
const ATTRIBUTE_TITLES = new Map(Object.entries({
	awaits_reply: "", hint: "", no_descriptors: "", on_lock: "", same_call: "",
	time_to_safepoint: "", transferred: "", unfreed: "", zero: "",
	gap_reads: "", gap_slept: "", gap_writes: "", slow: "",
	container: "container id", container_name: "container", context: "interrupt context",
	errno: "error", holder_source: "evidence for the holder", holder_state: "holder's state",
	object_kind: "kind of object", lock_kind: "kind of lock", pause_kind: "kind of pause",
	pause_length: "precision", pinned: "reason for pinning", syscall: "system call", tlab: "TLAB",
	vm_operation: "VM operation", waker: "waking thread", waker_context: "waking interrupt",
}));

/** @param {string} key */
function titleOfAttribute(key) {
	return ATTRIBUTE_TITLES.get(key) ?? key.replace(/^label\./, "label ").replaceAll("_", " ");
}

/**
 * The keys by which an event's samples can be grouped, each with its title.
 * @param {Model} model
 * @param {number} event
 */
export function groupingAttributes({ data: { totals, attributes, strings } }, event) {
	const seen = new Uint8Array(attributes.count);
	/** @type {Set<string>} */
	const keys = new Set();

	for (let total = 0; total < totals.count; total++)
		for (let set = totals.attributes[total];
			totals.event[total] === event && attributes.key[set] && !seen[set]; set = attributes.rest[set]) {
			seen[set] = 1;
			if (attributes.text[set])
				keys.add(strings[attributes.key[set]]);
		}
	if (keys.has("on_lock") || keys.has("lock_kind"))
		keys.add("lock");
	return [...keys].map((key) => ({ key, title: titleOfAttribute(key) })).filter(({ title }) => title)
		.sort((a, b) => a.title.toLowerCase() < b.title.toLowerCase() ? -1 : 1);
}

/**
 * @param {Model} model
 * @param {string} key
 * @returns {(total: number) => string}
 */
function attributeNamer(model, key) {
	const sets = model.data.totals.attributes;
	const text = (/** @type {number} */ total) => model.attribute(sets[total], key);

	if (key === "size")
		return (total) => text(total) && formatWeight(Number(text(total)), "bytes");
	if (key === "waker" || key === "holder")
		return (total) => model.attributeThread(sets[total], key);
	if (key !== "lock")
		return text;
	const locks = nameLocks(model, [...sets.keys()].filter((total) => model.attribute(sets[total], "lock_kind")));
	return (total) => locks.get(total) ?? model.attribute(sets[total], "on_lock");
}

/**
 * Returns a function that names the group of a row of `totals`, or null if `grouping` is none.
 * @param {Model} model
 * @param {string} grouping
 * @returns {((total: number) => string) | null}
 */
export function groupNamer(model, grouping) {
	const { totals, threads, strings } = model.data;
	/** @param {(thread: number) => string} name */
	const byThread = (name) => {
		const names = Array.from(threads.tid, (_, thread) => `[${name(thread) || "unknown"}]`);
		return (/** @type {number} */ total) => names[totals.thread[total]];
	};

	if (grouping === "thread")
		return byThread((thread) => model.threadName(thread));
	if (grouping === "pool")
		return byThread((thread) => model.poolName(thread));
	if (grouping === "process")
		return byThread((thread) => `${strings[threads.process[thread]]} pid=${threads.pid[thread]}`);
	if (!grouping.startsWith("by:"))
		return null;
	const key = grouping.slice("by:".length), nameOf = attributeNamer(model, key);
	const title = titleOfAttribute(key) || key;
	return (total) => `[${title}: ${nameOf(total) || "none"}]`;
}
