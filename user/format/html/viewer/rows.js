// SPDX-License-Identifier: MIT
// Chooses the rows of the timeline: a row for each pool, and for each thread of an open pool.
import { formatPlural } from "./format.js";
import { itemsOf } from "./state.js";

/** @import { Lane, Lanes, Pool } from "./lanes.js" */
/** @import { Subject } from "./slices.js" */

/**
 * Until the user opens or closes a pool, it shows only its threads of the highest ranks, so that it
 * does not push others out of sight: at most this many, with at least this part of the highest rank.
 */
const USUAL_MEMBERS = 8;
const LEAST_RANK = 0.03;

/**
 * @typedef {object} Row
 * @property {string} name
 * @property {Subject | null} subject
 * @property {Lane[]} lanes
 * @property {string} filter the thread filter that chooses its threads
 * @property {boolean} isMember whether it is beneath the row of its pool
 * @property {string} pools the state's `pools` after a click on its name, or "" for a thread
 */

/**
 * @param {Lane} lane
 * @param {boolean} isMember
 * @returns {Row}
 */
function threadRow(lane, isMember) {
	return { name: lane.name, subject: lane, lanes: [lane], filter: `thread:${lane.name}`, isMember, pools: "" };
}

/**
 * @param {Pool} pool
 * @param {Lane[]} members those of its lanes that may be shown
 * @param {string[]} choices "+NAME" for each pool that the user has opened, and "-NAME" if closed
 * @param {number} least the rank that a thread must exceed to be shown at first
 * @param {Lane[]} revealed these are shown even if the pool is closed
 * @returns {Row[]}
 */
function poolRows(pool, members, choices, least, revealed) {
	const { name, lanes } = pool, choice = choices.find((each) => each.slice(1) === name)?.[0];
	const after = (/** @type {string} */ sign) =>
		[...choices.filter((each) => each.slice(1) !== name), sign + name].join("\t");
	const usual = Math.min(members.filter(({ rank }) => rank > least).length, USUAL_MEMBERS);
	const isOpen = choice ? choice === "+" : usual > 0;
	// A row that says "1 more thread" would save nothing.
	const limit = !isOpen ? 0 : choice || usual + 1 === members.length ? Infinity : usual;
	const shown = members.filter((lane, i) => i < limit || revealed.includes(lane));
	const common = { lanes, filter: `pool:${name}` };

	return [
		{ ...common, name: `${isOpen ? "▾" : "▸"} ${name} (${lanes.length})`, subject: pool, isMember: false,
			pools: after(isOpen ? "-" : "+") },
		...shown.map((lane) => threadRow(lane, true)),
		...isOpen && shown.length < members.length ? [{ ...common, subject: null, lanes: [], isMember: true,
			name: `▸ ${formatPlural(members.length - shown.length, "more thread")}`, pools: after("+") }] : [],
	];
}

/**
 * @param {Lanes} lanes
 * @param {Set<Lane>} matching
 * @param {string} pools as in the State
 * @param {Lane[]} revealed the threads of what is picked, which are always shown
 * @param {boolean} onlyRevealed
 * @returns {Row[]}
 */
export function listRows({ pools: all, all: { length: count } }, matching, pools, revealed, onlyRevealed) {
	if (onlyRevealed && revealed.length)
		return revealed.map((lane) => threadRow(lane, false));
	const least = matching.size < count ? -1 : LEAST_RANK * all[0].lanes[0].rank;

	return all.flatMap((pool) => {
		const members = pool.lanes.filter((lane) => matching.has(lane) || revealed.includes(lane));
		return !members.length ? [] : pool.lanes.length === 1 ? [threadRow(members[0], false)]
			: poolRows(pool, members, itemsOf(pools, "\t"), least, revealed);
	});
}
