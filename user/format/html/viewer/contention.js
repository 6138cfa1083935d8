// SPDX-License-Identifier: MIT
// The panel below the flame graph of a lock event. It shows a waiter's stack
// beside the stacks of the lock's holder.
import { memoize } from "./analysis.js";
import { byId, fill, linkButton, make, muted } from "./dom.js";
import { formatShare, formatWeight } from "./format.js";
import { framesOf, stackList } from "./stacks.js";

/** @import { Analysis } from "./analysis.js" */
/** @import { Content } from "./dom.js" */
/** @import { Model } from "./model.js" */
/** @import { Store } from "./state.js" */
/** @import { CallNode } from "./tree.js" */

/** @type {Record<string, string | undefined>} */
const HOLDER_SOURCES = {
	read: "read from the lock",
	inferred: "inferred: it ended the wait",
};

/**
 * A group of waits that agree in the lock and in three stacks: the waiter's, the holder's during
 * the wait, and the holder's when it released the lock. `totals` has the group's rows of
 * `model.data.totals`, the table that sums the samples by event, thread, stack and attributes.
 * @typedef {{totals: number[], weight: number, waiters: Set<string>,
 *     holders: Set<string>}} Case
 */

/**
 * Groups the waits in the zoomed frame into cases, and sorts the cases by their
 * total wait, longest first.
 * @param {Analysis} analysis
 */
function listCases(analysis) {
	const { model, costs, facets } = analysis, { totals } = model.data;
	const inside = analysis.inZoom();
	const stackKey = (/** @type {number} */ stack) => framesOf(model, stack)
		.map((frame) => `${model.frameFunction[frame]}:${model.data.frames.line[frame]}`).join();
	/** @type {Map<string, Case>} */
	const cases = new Map();

	totals.attributes.forEach((set, total) => {
		const { weight } = costs.byTotal.get(total);
		if (!weight || inside && !inside[total])
			return;
		const key = [facets.locks.of(total), stackKey(totals.stack[total]),
			...["holder_source", "holder_state"].map((name) => model.attribute(set, name)),
			...["holder_stack", "release_stack"].map((name) => stackKey(model.attributeStack(set, name))),
		].join("\n");
		const found = cases.get(key) ?? { totals: [], weight: 0, waiters: new Set(), holders: new Set() };

		found.totals.push(total);
		found.weight += weight;
		found.waiters.add(model.threadName(totals.thread[total]));
		found.holders.add(model.attributeThread(set, "holder"));
		cases.set(key, found);
	});
	return [...cases.values()].sort((a, b) => b.weight - a.weight);
}

/**
 * The first of some threads, and a list that opens to show the rest.
 * @param {Set<string>} names
 */
function threadList(names) {
	const [first, ...rest] = [...names].filter(Boolean);

	return !rest.length ? first : make("details", { className: "threads" }, [
		make("summary", {}, `${first} and ${rest.length} more`), ...rest.map((name) => make("div", {}, name)),
	]);
}

/**
 * @param {Model} model
 * @param {Case} shown
 */
function fillStacks(model, { totals: [total], waiters, holders }) {
	const { totals } = model.data, set = totals.attributes[total];
	const state = model.attribute(set, "holder_state"), holder = threadList(holders);
	/** @type {(id: string, title: string, who: Content, stack: number, lack: string) => void} */
	const fillStack = (id, title, who, stack, lack) => fill(byId(id), [
		make("h3", {}, title), who && make("div", { className: "who" }, who),
		stack ? stackList(model, stack) : muted(lack),
	]);

	fillStack("waiter", "Waiter", threadList(waiters), totals.stack[total], "");
	fillStack("meanwhile", `Holder, meanwhile${state && ` ${state}`}`, holder,
		model.attributeStack(set, "holder_stack"),
		holder ? "No sample shows what it was doing." : "The holder is unknown.");
	fillStack("release", "Released in", "", model.attributeStack(set, "release_stack"),
		"The release was not seen.");
}

export class Contention {
	/**
	 * The cases are cached by zoomed node. That is enough, since any change of filter builds a
	 * new tree, with new nodes.
	 */
	#list = memoize((/** @type {CallNode} */ zoom) => ({ zoom, cases: listCases(this.analysis) }));
	#at = 0;

	/**
	 * @param {Store} store
	 * @param {Analysis} analysis
	 */
	constructor(store, analysis) {
		this.store = store;
		this.analysis = analysis;
		byId("previous-case").onclick = () => this.#step(-1);
		byId("next-case").onclick = () => this.#step(1);
	}

	/** @param {number} step */
	#step(step) {
		const { cases } = this.#list(this.analysis.zoom);
		this.store.set({ case: String(cases[(this.#at + step + cases.length) % cases.length].totals[0]) });
	}

	/** @param {Analysis} analysis */
	render(analysis) {
		const { model, facets, zoom, unit, state } = this.analysis = analysis;
		const cases = facets.locks.weights.size && !model.isDiff ? this.#list(zoom).cases : [];
		this.#at = Math.max(cases.findIndex(({ totals }) => totals.includes(parseInt(state.case))), 0);
		const shown = cases[this.#at];

		byId("contention").hidden = !shown;
		if (!shown)
			return;
		const lock = facets.locks.of(shown.totals[0]);
		const source = model.attribute(model.data.totals.attributes[shown.totals[0]], "holder_source");

		fill(byId("case"), [
			make("span", {}, `Case ${this.#at + 1} of ${cases.length}`),
			muted(`${formatShare(shown.weight / zoom.cost.weight)} · ${formatWeight(shown.weight, unit)}`),
			state.lock === lock ? make("b", {}, lock) : linkButton(lock, () => this.store.set({ lock })),
			make("span", { className: source === "read" ? "muted" : "warning" },
				`Holder ${Object.hasOwn(HOLDER_SOURCES, source) ? HOLDER_SOURCES[source] : "unknown"}`),
		]);
		fillStacks(model, shown);
	}
}
