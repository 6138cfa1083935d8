// SPDX-License-Identifier: MIT
// Groups waits by thread state and by lock, from the attributes that profile/waits.h defines. It
// works on the rows of `totals`, the table that sums the samples by event, thread, stack and
// attributes.

/** @import { Model } from "./model.js" */

export const STATE_TITLES = new Map(Object.entries({
	running: "Running",
	runnable: "Waiting for a CPU",
	throttled: "Throttled",
	uninterruptible: "Uninterruptible",
	sleeping: "Sleeping",
	parked: "Parked",
}));

const JDK_METHOD = /^(javax?|jdk|sun|com\.sun)[./]/;
const SYSTEM_LIBRARY = /(^|\/)(libc|libpthread|libstdc\+\+|ld)[-.][^/]*$/;
const LOCK_CODE = /lock|mutex|futex|cond|^syscall$|^(ObjectMonitor|Parker|Platform\w+)::/i;

/**
 * Names the place where the application waited. That is the innermost frame of
 * the best sort that the stack has. From best to worst, the sorts are: managed
 * code outside the JDK, the JDK, native code outside locks and the C library,
 * and other native code.
 * @param {Model} model
 * @param {number} stack
 */
export function nameCallSite(model, stack) {
	const { stacks, frames } = model.data;
	let site = "", best = 0;

	for (; stack && best < 4; stack = stacks.parent[stack]) {
		const frame = stacks.frame[stack], { family } = model.frameKind[frame];
		const { name } = model.functions[model.frameFunction[frame]];
		const rank = family === "managed" ? JDK_METHOD.test(name) ? 3 : 4
			: family === "native" ? LOCK_CODE.test(name) || SYSTEM_LIBRARY.test(model.binary(frame)) ? 1 : 2 : 0;

		if (rank > best)
			[site, best] = [frames.line[frame] ? `${name}:${frames.line[frame]}` : name, rank];
	}
	return site;
}

/**
 * Describes the lock of one row of totals. `identity` tells the lock from all others. It is the
 * lock's kind (for a Java monitor, its class) and address, or "" if the row lacks the address or
 * the monitor's class. `clues` are weaker descriptions of the lock, such as its call site.
 * nameLocks() uses the first clue to match a row without an identity to an identified lock.
 * @param {Model} model
 * @param {number} total
 */
function describeLock(model, total) {
	const { totals } = model.data, set = totals.attributes[total];
	const kind = model.attribute(set, "lock_kind"), type = model.attribute(set, "lock_class");
	const number = model.attribute(set, "lock"), site = nameCallSite(model, totals.stack[total]);
	const address = /^\d+$/.test(number) ? `0x${BigInt(number).toString(16)}` : "";
	const bySite = `${kind} ${kind === "kernel" ? type : ""} at ${site}`;

	return {
		total,
		name: kind && [type || `${kind} lock`, address || site && `at ${site}`].join(" ").trim(),
		identity: !address ? "" : kind === "monitor" ? type && `${type} ${address}` : `${kind} ${address}`,
		clues: address ? [`${kind} ${address}`, bySite] : [bySite],
	};
}

/**
 * Maps each row of totals to its lock's name, by the rules of report/locks.c.
 * All rows of one lock get the same name.
 * @param {Model} model
 * @param {number[]} ids rows of the table of totals
 */
export function nameLocks(model, ids) {
	const { weight } = model.data.totals;
	const waits = ids.map((total) => describeLock(model, total)).sort((a, b) =>
		Number(!a.identity) - Number(!b.identity) || weight[b.total] - weight[a.total]);
	/**
	 * For each clue, the identity of the lock that has it, or "" if several
	 * locks do.
	 * @type {Map<string, string>}
	 */
	const matches = new Map();
	/** @type {Map<string, string>} */
	const names = new Map();

	for (const { identity, clues } of waits)
		for (const clue of identity ? clues : [])
			matches.set(clue, (matches.get(clue) ?? identity) === identity ? identity : "");
	return new Map(waits.map(({ total, name, identity, clues: [clue] }) => {
		const lock = identity || matches.get(clue) || clue;

		names.set(lock, names.get(lock) ?? name);
		return [total, names.get(lock) ?? ""];
	}));
}

/**
 * @param {Model} model
 * @param {number[]} ids rows of the table of totals
 */
function nameStates(model, ids) {
	const sets = model.data.totals.attributes;
	/** @type {Map<number, string>} */
	const states = new Map();

	return new Map(ids.map((total) => {
		const state = states.get(sets[total]) ?? model.attribute(sets[total], "state");

		states.set(sets[total], state);
		return [total, state];
	}));
}

/**
 * One way to divide an event's samples into named parts, such as by thread
 * state or by lock.
 */
export class Facet {
	/** The weight of each part that the event has. @type {Map<string, number>} */
	weights = new Map();
	/** @type {Map<number, string>} */
	#names = new Map();

	/**
	 * @param {Model} model
	 * @param {number} event
	 * @param {string} key the attribute that the division needs; if the
	 *     profile lacks it, the facet has no parts
	 * @param {(model: Model, ids: number[]) => Map<number, string>} name
	 *     maps each row of totals to the name of its part
	 */
	constructor(model, event, key, name) {
		const { totals, strings, attributes } = model.data, ids = [];

		if (!attributes.key.some((id) => strings[id] === key))
			return;
		for (let total = 0; total < totals.count; total++)
			if (totals.event[total] === event)
				ids.push(total);
		this.#names = name(model, ids);
		for (const [total, part] of this.#names)
			if (part)
				this.weights.set(part, (this.weights.get(part) ?? 0) + totals.weight[total]);
	}

	/** @param {number} total */
	of(total) {
		return this.#names.get(total) ?? "";
	}

	/**
	 * `chosen` flags the rows of totals that pass the filters so far. Returns a copy that flags
	 * only those in `part`, or `chosen` itself if the event has no such part.
	 *
	 * @param {Uint8Array} chosen
	 *
	 * @param {string} part
	 */
	narrow(chosen, part) {
		return this.weights.has(part)
			? chosen.map((passes, total) => passes && Number(this.of(total) === part)) : chosen;
	}
}

/**
 * @param {Model} model
 * @param {number} event
 */
export function findFacets(model, event) {
	return {
		states: new Facet(model, event, "state", nameStates),
		locks: new Facet(model, event, "lock_kind", nameLocks),
	};
}

/** @typedef {ReturnType<typeof findFacets>} Facets */

/**
 * @param {Facets} facets
 * @param {Uint8Array} chosen
 * @param {string} state
 * @param {string} lock
 */
export function narrowByFacets({ states, locks }, chosen, state, lock) {
	return locks.narrow(states.narrow(chosen, state), lock);
}
