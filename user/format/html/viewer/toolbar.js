// SPDX-License-Identifier: MIT
// The controls that choose the view, the samples and the frames.
import { memoize } from "./analysis.js";
import { byId, fill, make, typedById } from "./dom.js";
import { formatPlural, formatShare } from "./format.js";
import { USUAL_FOLDS } from "./folds.js";
import { groupingAttributes } from "./groups.js";
import { itemsOf, toggleItem } from "./state.js";
import { STATE_TITLES } from "./waits.js";

/** @import { Analysis } from "./analysis.js" */
/** @import { Model } from "./model.js" */
/** @import { Store } from "./state.js" */
/** @import { Facet, Facets } from "./waits.js" */

const LISTED_PARTS = 500;

/**
 * @param {string} value
 * @param {string} text
 */
function option(value, text) {
	return make("option", { value }, text);
}

/** @param {Model} model */
function hasSeveralThreads(model) {
	const names = Array.from(model.data.threads.tid, (_, thread) => model.threadName(thread));
	return new Set(names.filter(Boolean)).size > 1;
}

/**
 * Fills the thread menu with pools and threads and their shares of an event,
 * busiest first. A pool is the threads whose names differ only in a number.
 * @param {Model} model
 * @param {number} event
 */
function listThreads(model, event) {
	if (!hasSeveralThreads(model))
		return;
	const { totals, threads } = model.data;
	const weights = new Float64Array(threads.count);
	for (let total = 0; total < totals.count; total++)
		if (totals.event[total] === event)
			weights[totals.thread[total]] += totals.weight[total];
	const whole = weights.reduce((sum, weight) => sum + weight, 0);

	/** @type {(label: string, prefix: string, nameOf: (thread: number) => string) => Node | null} */
	const section = (label, prefix, nameOf) => {
		/** @type {Map<string, {weight: number, count: number}>} */
		const named = new Map();
		weights.forEach((weight, thread) => {
			const name = nameOf(thread), sum = named.get(name) ?? { weight: 0, count: 0 };
			if (weight && name)
				named.set(name, { weight: sum.weight + weight, count: sum.count + 1 });
		});
		const options = [...named].sort((a, b) => b[1].weight - a[1].weight)
			.map(([name, { weight, count }]) => option(prefix + name, model.isDiff ? name : [
				name, count > 1 && formatPlural(count, "thread"), formatShare(weight / whole),
			].filter(Boolean).join(" · ")));
		return options.length ? make("optgroup", { label }, options) : null;
	};
	fill(byId("threads"), [
		option("", "All threads"),
		section("Pools", "pool:", (thread) => model.poolName(thread)),
		// A diff offers only pools, since two runs have no thread in common.
		!model.isDiff && section("Threads", "thread:", (thread) => model.threadName(thread)),
	]);
}

/**
 * Fills the menu `id` from a facet, which divides an event's samples by thread state or by lock
 * (waits.js). Lists the states or locks that have the most weight, with their shares.
 * @param {string} id
 * @param {string} all
 * @param {Facet} facet
 * @param {(name: string) => string} titleOf
 */
function listFacet(id, all, { weights }, titleOf) {
	const parts = [...weights].sort((a, b) => b[1] - a[1]);
	const whole = parts.reduce((sum, [, weight]) => sum + weight, 0);
	const more = parts.length - LISTED_PARTS;

	fill(byId(id), [
		option("", all),
		...parts.slice(0, LISTED_PARTS).map(([name, weight]) =>
			option(name, `${titleOf(name)} · ${formatShare(weight / whole)}`)),
		more > 0 && make("option", { disabled: true }, `and ${more} more`),
	]);
}

/** @param {Facets} facets */
function listFacets({ states, locks }) {
	listFacet("threadState", "All states", states, (name) => STATE_TITLES.get(name) ?? name);
	listFacet("lock", "All locks", locks, (name) => name);
}

/**
 * @param {Model} model
 * @param {number} event
 */
function listGroupings(model, event) {
	const { data: { threads, byThread }, isDiff } = model;
	const hasThreads = hasSeveralThreads(model);

	fill(byId("group"), [
		option("none", "No grouping"),
		!isDiff && new Set(threads.pid.filter(Boolean)).size > 1 && option("process", "By process"),
		hasThreads && option("pool", "By pool"),
		(hasThreads && !isDiff || byThread) && option("thread", "By thread"),
		...groupingAttributes(model, event).map(({ key, title }) => option(`by:${key}`, `By ${title}`)),
	]);
}

/** @param {string} id */
function buttonsIn(id) {
	return [...byId(id).querySelectorAll("button")];
}

/**
 * Selects `value` in the menu `id`. Hides a menu with fewer than two options.
 * @param {string} id
 * @param {string} value
 */
function showChoice(id, value) {
	const select = typedById(id, HTMLSelectElement);
	select.value = value;
	// The choice may be one that only another event offers.
	if (select.selectedIndex < 0 && id === "group")
		select.append(Object.assign(option(value, "Grouped"), { selected: true, hidden: true }));
	select.hidden ||= select.options.length < 2;
	select.classList.toggle("active", id !== "event" && select.selectedIndex > 0);
}

export class Toolbar {
	#listThreads = memoize(listThreads);
	#listFacets = memoize(listFacets);
	#listGroupings = memoize(listGroupings);

	/**
	 * @param {Store} store
	 * @param {Analysis} analysis
	 * @param {string[]} views those that the page has
	 */
	constructor(store, analysis, views) {
		this.analysis = analysis;
		for (const button of buttonsIn("folds")) {
			const list = USUAL_FOLDS.includes(button.value) ? "keep" : "fold";
			button.hidden = !analysis.folds.offered.has(button.value);
			button.onclick = () =>
				store.set(this.analysis.keepingZoom({ [list]: toggleItem(store.state[list], button.value) }));
		}
		for (const button of buttonsIn("views")) {
			button.hidden = !views.includes(button.value);
			button.onclick = () => store.set({ view: button.value });
		}
		for (const name of ["event", "threads", "threadState", "lock", "group", "width", "compare"]) {
			const select = typedById(name, HTMLSelectElement);
			select.onchange = () => store.set(name === "group"
				? this.analysis.keepingZoom({ group: select.value }) : { [name]: select.value });
		}
		for (const name of /** @type {const} */ (["reverse", "flip"]))
			byId(name).onclick = () => store.toggle(name);
		byId("notes").onclick = () => store.set({ view: "details" });
		fill(byId("event"), analysis.model.data.events.map(({ name }) => option(name, name)));
	}

	/** @param {Analysis} analysis */
	#listComparisons({ scale, sides, unit, oldUnit }) {
		fill(byId("width"), scale.comparing ? [
			option("", "Width: both"),
			option("old", `Width: ${sides[0].toLowerCase()}`),
			option("new", `Width: ${sides[1].toLowerCase()}`),
		] : []);
		fill(byId("compare"), scale.comparing && unit === oldUnit ? [
			option("", "Compare shares"),
			option("amounts", `Compare ${{ count: "counts", nanoseconds: "time", bytes: "bytes" }[unit]}`),
		] : []);
	}

	/**
	 * @param {Analysis} analysis
	 * @param {string} view
	 */
	render(analysis, view) {
		const { model, state, event, grouping, facets } = this.analysis = analysis;

		this.#listThreads(model, event);
		this.#listFacets(facets);
		this.#listGroupings(model, event);
		this.#listComparisons(analysis);
		showChoice("event", model.data.events[event]?.name ?? "");
		showChoice("threads", state.threads);
		showChoice("threadState", facets.states.weights.has(state.threadState) ? state.threadState : "");
		showChoice("lock", facets.locks.weights.has(state.lock) ? state.lock : "");
		showChoice("group", grouping);
		showChoice("width", state.width);
		showChoice("compare", state.compare);
		byId("folds").hidden ||= buttonsIn("folds").every((button) => button.hidden);
		for (const button of buttonsIn("folds"))
			button.ariaPressed = String(USUAL_FOLDS.includes(button.value)
				? !itemsOf(state.keep).includes(button.value) : itemsOf(state.fold).includes(button.value));
		for (const button of buttonsIn("views"))
			button.ariaPressed = String(button.value === view);
		byId("reverse").ariaPressed = String(Boolean(state.reverse));
		byId("flip").ariaPressed = String(Boolean(state.flip));
	}
}
