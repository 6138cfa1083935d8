// SPDX-License-Identifier: MIT
// The keys that work anywhere in the page. The help in page.html lists them.
import { byId, typedById } from "./dom.js";

/** @import { App } from "./app.js" */
/** @import { State, Store } from "./state.js" */

/**
 * Each press of Esc clears the first of these fields that is set.
 * @type {(keyof State)[]}
 */
const ESCAPE_ORDER = ["zoom", "merge", "search", "baseline", "range", "window"];

/** @param {Store} store */
function stepBack(store) {
	const name = ESCAPE_ORDER.find((each) => store.state[each]);
	if (name)
		store.set({ [name]: "" });
}

/** @param {App} app */
export function bindKeys(app) {
	const { store, flame, finder } = app;
	const help = typedById("help", HTMLDialogElement);
	const graphShows = () => !byId("graph-view").hidden;
	const current = () => app.analysis.model.functions[flame.current.func];
	/** @type {Record<string, (() => unknown) | undefined>} */
	const actions = {
		"/": () => finder.input.select(),
		"n": () => finder.step(1),
		"N": () => finder.step(-1),
		"Escape": () => stepBack(store),
		"m": () => graphShows() && flame.current.func && store.set({ merge: current().key, zoom: "" }),
		"c": () => graphShows() && navigator.clipboard?.writeText(current().name),
		"r": () => store.toggle("reverse"),
		"i": () => store.toggle("flip"),
		"0": () => store.firstView && store.set({ view: store.firstView }),
		"1": () => store.set({ view: "" }),
		"2": () => store.set({ view: "functions" }),
		"3": () => store.set({ view: "details" }),
		"d": () => app.toggleTheme(),
		"?": () => help.showModal(),
	};

	byId("show-help").onclick = () => help.showModal();
	byId("close-help").onclick = () => help.close();
	addEventListener("keydown", (event) => {
		const { target, key } = event;
		const command = event.ctrlKey || event.metaKey;
		// Ctrl+F goes to the page's search box, since the browser's own
		// search cannot see into a canvas.
		const action = command ? key === "f" && graphShows() && actions["/"] : actions[key];
		const typing = target instanceof HTMLInputElement || target instanceof HTMLSelectElement;
		const clicks = key === "Enter" && target instanceof HTMLButtonElement;

		if (event.defaultPrevented || event.altKey || help.open || typing && !command || clicks)
			return;
		if (action)
			action();
		else if (command || !graphShows() || !flame.press(key))
			return;
		event.preventDefault();
	});
}
