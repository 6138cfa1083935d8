// SPDX-License-Identifier: MIT
// What the attributes of waits say, as profile/waits.h defines them.

/** @import { Model } from "./model.js" */

/** Each is the name of a colour too. */
export const THREAD_STATES = {
	running: "Running",
	runnable: "Waiting for a CPU",
	throttled: "Throttled",
	uninterruptible: "Uninterruptible",
	sleeping: "Sleeping",
};
export const STATE_NAMES = Object.keys(THREAD_STATES);
export const STATE_TITLES = Object.values(THREAD_STATES);

/**
 * Class and address, or nothing if the sample is not of a lock.
 * @param {Model} model
 * @param {number} set of attributes
 */
function nameLock(model, set) {
	const kind = model.attribute(set, "lock_kind"), address = model.attribute(set, "lock");
	const name = model.attribute(set, "lock_class") || `${kind} lock`;
	return kind && (/^\d+$/.test(address) ? `${name} 0x${BigInt(address).toString(16)}` : name);
}

/** One way to divide an event's samples, such as by state. */
export class Facet {
	/** The weight of each part that the event has. @type {Map<string, number>} */
	weights = new Map();
	/** @type {Map<number, string>} */
	#names = new Map();

	/**
	 * @param {Model} model
	 * @param {number} event
	 * @param {string} key an attribute that its samples have
	 * @param {(set: number) => string} name
	 */
	constructor({ data: { totals, strings, attributes } }, event, key, name) {
		this.sets = totals.attributes;
		if (!attributes.key.some((id) => strings[id] === key))
			return;
		for (let total = 0; total < totals.count; total++) {
			if (totals.event[total] !== event)
				continue;
			const part = this.#names.get(this.sets[total]) ?? name(this.sets[total]);
			this.#names.set(this.sets[total], part);
			if (part)
				this.weights.set(part, (this.weights.get(part) ?? 0) + totals.weight[total]);
		}
	}

	/** @param {number} total */
	of(total) {
		return this.#names.get(this.sets[total]) ?? "";
	}

	/**
	 * A part that the event lacks does not filter.
	 * @param {Uint8Array} chosen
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
		states: new Facet(model, event, "state", (set) => model.attribute(set, "state")),
		locks: new Facet(model, event, "lock_kind", (set) => nameLock(model, set)),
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
