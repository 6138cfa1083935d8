// SPDX-License-Identifier: MIT
// All that the user has chosen. It lives in the URL's fragment, so that Back and links work.

/**
 * Every value is text, and empty by default. The keys appear in the URL, so
 * renaming one breaks saved links.
 */
export const BLANK_STATE = {
	view: "", // findings, timeline, tree, functions, details; "" is the flame graph
	event: "",
	threads: "", // the thread filter: pool:NAME or thread:NAME
	threadState: "",
	lock: "", // the lock filter: a lock's name, as the toolbar lists it
	group: "", // the grouping: none, process, pool, thread or by:ATTRIBUTE
	// The next three are lists, joined by dots. This one has the frames to
	// fold: kernel, native, inlined, and the keys of functions.
	fold: "",
	keep: "", // those of USUAL_FOLDS (folds.js) that are not to be folded
	drop: "", // the keys of functions whose samples are left out
	reverse: "",
	flip: "",
	// The key (Func.key in model.js) of a function whose calls are merged
	// into one root.
	merge: "",
	// The zoomed frame: the function keys from the root to it, joined by
	// dots.
	zoom: "",
	search: "",
	range: "", // the selected time: FROM-TO, in seconds
	baseline: "",
	window: "", // the part of the timeline that is in view
	pick: "", // what the timeline explains: sN for a sample, oN for a slow operation
	chain: "", // whether the timeline shows only the threads of the pick's chain
	pools: "", // the pools that the user has opened or closed, joined by tabs
	clock: "", // local; "" is UTC
	case: "", // a row of the table of totals that is in the shown case of a lock
	compare: "", // amounts; "" compares shares
	// When two profiles are compared, the one that gives the flame graph's
	// frames their widths: old or new; "" is both.
	width: "",
	// The column that the table of functions is sorted by. A leading "-"
	// reverses the order.
	sort: "",
	function: "",
	theme: "", // light, dark
};

/** @typedef {typeof BLANK_STATE} State */
/**
 * A time range: its start and end, in microseconds.
 * @typedef {[number, number]} Span
 */

/** @param {string} firstView the view to show if the URL has no fragment */
function stateFromUrl(firstView) {
	const given = new URLSearchParams(location.hash.slice(1) || { view: firstView });
	return /** @type {State} */ (Object.fromEntries(
		Object.keys(BLANK_STATE).map((name) => [name, given.get(name) ?? ""])));
}

export class Store {
	/**
	 * The user's preferences, which Back and Forward leave alone.
	 * @type {Partial<State>}
	 */
	#preferred = {};

	/**
	 * @param {() => void} changed
	 * @param {string} firstView the view on which the page opens
	 */
	constructor(changed, firstView) {
		this.changed = changed;
		this.firstView = firstView;
		this.state = stateFromUrl(firstView);
		addEventListener("popstate", () => {
			this.state = stateFromUrl(firstView);
			if (!this.set(this.#preferred, true))
				changed();
		});
	}

	/** @param {Partial<State>} change */
	prefer(change) {
		this.set(Object.assign(this.#preferred, change), true);
	}

	/**
	 * @param {Partial<State>} change
	 * @param {boolean} [amend] whether to replace the browser's latest
	 *     history entry instead of adding one
	 * @returns {boolean} whether anything changed
	 */
	set(change, amend) {
		const next = { ...this.state, ...change };
		if (JSON.stringify(next) === JSON.stringify(this.state))
			return false;
		this.state = next;
		const fragment = new URLSearchParams(Object.entries(next).filter(([, value]) => value));
		// An empty fragment would be read back as `firstView`, so
		// "view=" is needed to select the flame graph.
		if (this.firstView && !String(fragment))
			fragment.set("view", "");
		try {
			history[amend ? "replaceState" : "pushState"](null, "", `#${fragment}`);
		} catch {
			// A sandboxed iframe may not change the history. The
			// page works without it.
		}
		this.changed();
		return true;
	}

	/** @param {"reverse" | "flip"} name */
	toggle(name) {
		this.set({ [name]: this.state[name] ? "" : "1", ...name === "reverse" && { zoom: "" } });
	}
}

/**
 * @param {string} list
 * @param {string} separator
 */
export function itemsOf(list, separator = ".") {
	return list.split(separator).filter(Boolean);
}

/**
 * Adds an item to a list, or removes it if it is there.
 * @param {string} list
 * @param {string} item
 * @param {string} separator
 */
export function toggleItem(list, item, separator = ".") {
	const items = new Set(itemsOf(list, separator));
	if (!items.delete(item))
		items.add(item);
	return [...items].sort().join(separator);
}

/**
 * @param {string} text
 * @returns {Span | null}
 */
export function parseSpan(text) {
	const [from, to] = text.split("-").map((seconds) => Math.round(Number(seconds) * 1e6));
	return from < to && Number.isSafeInteger(to) ? [from, to] : null;
}

/** @param {Span} span */
export function formatSpan([from, to]) {
	return `${from / 1e6}-${to / 1e6}`;
}
