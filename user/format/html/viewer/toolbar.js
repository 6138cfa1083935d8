// SPDX-License-Identifier: MIT
// The controls that choose the view, the samples and the frames.
import { memoize } from "./analysis.js";
import { byId, fill, make, typedById } from "./dom.js";
import { formatPlural, formatShare } from "./format.js";
import { STATE_NAMES, STATE_TITLES } from "./waits.js";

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
	listFacet("threadState", "All states", states,
		(name) => STATE_TITLES[STATE_NAMES.indexOf(name)] ?? name);
	listFacet("lock", "All locks", locks, (name) => name);
}

/** @param {Model} model */
function listGroupings(model) {
	const { data: { threads, attributes, strings, byThread }, isDiff } = model;
	const keys = new Set(attributes.key.filter((key, i) => key && attributes.text[i]));
	const hasThreads = hasSeveralThreads(model);

	fill(byId("group"), [
		option("none", "No grouping"),
		!isDiff && new Set(threads.pid.filter(Boolean)).size > 1 && option("process", "By process"),
		hasThreads && option("pool", "By pool"),
		(hasThreads && !isDiff || byThread) && option("thread", "By thread"),
		...[...keys].map((key) => option(`by:${strings[key]}`, `By ${strings[key]}`)),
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
	select.hidden ||= select.options.length < 2;
	select.classList.toggle("active", id !== "event" && select.selectedIndex > 0);
}

/**
 * Whether the filters apply to a view. The Findings and Details views always
 * describe the whole profile.
 * @param {string} view
 */
export function hasFilters(view) {
	return view !== "findings" && view !== "details";
}

export class Toolbar {
	#listThreads = memoize(listThreads);
	#listFacets = memoize(listFacets);

	/**
	 * @param {Store} store
	 * @param {Model} model
	 */
	constructor(store, model) {
		const folds = new Set(model.frameKind.map(({ fold }) => fold));
		const families = new Set(model.frameKind.map(({ family }) => family));

		// The "native" button folds each run of native frames into a single frame. Do not
		// offer it if there is no managed code, since it would fold the whole program.
		if (!families.has("managed"))
			folds.delete("native");
		for (const button of buttonsIn("folds")) {
			button.hidden = !folds.has(button.value);
			button.onclick = () => {
				const folded = new Set(store.state.fold.split(".").filter(Boolean));
				if (!folded.delete(button.value))
					folded.add(button.value);
				store.set({ fold: [...folded].sort().join(".") });
			};
		}
		for (const button of buttonsIn("views")) {
			button.hidden = button.value === "findings" && !model.data.findings;
			button.onclick = () => store.set({ view: button.value });
		}
		for (const name of /** @type {const} */ (["event", "threads", "threadState", "lock", "group", "width"])) {
			const select = typedById(name, HTMLSelectElement);
			select.onchange = () => store.set({ [name]: select.value });
		}
		for (const name of /** @type {const} */ (["reverse", "flip"]))
			byId(name).onclick = () => store.toggle(name);
		byId("notes").onclick = () => store.set({ view: "details" });
		fill(byId("event"), model.data.events.map(({ name }) => option(name, name)));
		listGroupings(model);
	}

	/**
	 * @param {Analysis} analysis
	 * @param {string} view
	 */
	render({ model, state, event, grouping, scale, sides, facets }, view) {
		for (const control of document.querySelectorAll(".filter"))
			control.toggleAttribute("hidden", !hasFilters(view));
		for (const control of document.querySelectorAll(".graph-only"))
			control.toggleAttribute("hidden", view !== "");
		this.#listThreads(model, event);
		this.#listFacets(facets);
		fill(byId("width"), scale.comparing ? [
			option("", "Width: both"),
			option("old", `Width: ${sides[0].toLowerCase()}`),
			option("new", `Width: ${sides[1].toLowerCase()}`),
		] : []);
		showChoice("event", model.data.events[event]?.name ?? "");
		showChoice("threads", state.threads);
		showChoice("threadState", facets.states.weights.has(state.threadState) ? state.threadState : "");
		showChoice("lock", facets.locks.weights.has(state.lock) ? state.lock : "");
		showChoice("group", grouping);
		showChoice("width", state.width);
		byId("folds").hidden ||= buttonsIn("folds").every((button) => button.hidden);
		for (const button of buttonsIn("folds"))
			button.ariaPressed = String(state.fold.split(".").includes(button.value));
		for (const button of buttonsIn("views"))
			button.ariaPressed = String(button.value === view);
		byId("reverse").ariaPressed = String(Boolean(state.reverse));
		byId("flip").ariaPressed = String(Boolean(state.flip));
	}
}
