// SPDX-License-Identifier: MIT
// The keys that work anywhere in the page. The help in page.html lists them.
import { dropChange, foldChange } from "./actions.js";
import { byId, typedById } from "./dom.js";

/** @import { App } from "./app.js" */
/** @import { State, Store } from "./state.js" */

/**
 * Each press of Esc clears the first of these fields that is set.
 * @type {(keyof State)[]}
 */
const ESCAPE_ORDER = ["zoom", "merge", "search", "baseline", "range", "window"];
/** @type {(keyof State)[]} */
const TIMELINE_ESCAPE_ORDER = ["chain", "pick", "search", "baseline", "range", "window"];

/**
 * @param {Store} store
 * @param {string} view
 */
function stepBack(store, view) {
	const order = view === "timeline" ? TIMELINE_ESCAPE_ORDER : ESCAPE_ORDER;
	const name = order.find((each) => store.state[each]);
	if (name)
		store.set({ [name]: "" });
}

/** @param {App} app */
export function bindKeys(app) {
	const { store, flame, callTree, timeline, finder } = app;
	const help = typedById("help", HTMLDialogElement);
	const graphShows = () => !byId("graph-view").hidden;
	/** @param {(func: number) => unknown} act is given the function under the cursor, if any */
	const onCurrent = (act) => () => {
		const func = graphShows() ? flame.current.func : app.view === "tree" ? callTree.current?.func : 0;
		return func && act(func);
	};
	const show = (/** @type {string} */ view) => () => app.views.includes(view) && store.set({ view });
	const { functions } = app.analysis.model;
	/** @type {Record<string, (() => unknown) | undefined>} */
	const actions = {
		"/": () => finder.input.select(),
		"n": () => finder.step(1),
		"N": () => finder.step(-1),
		"Escape": () => stepBack(store, app.view),
		"m": onCurrent((func) => store.set({ merge: functions[func].key, zoom: "" })),
		"x": onCurrent((func) => store.set(dropChange(app.analysis, func))),
		"f": onCurrent((func) => store.set(foldChange(app.analysis, func))),
		"c": onCurrent((func) => navigator.clipboard?.writeText(functions[func].name)),
		"r": () => store.toggle("reverse"),
		"i": () => store.toggle("flip"),
		"0": show("findings"),
		"1": show(""),
		"2": show("functions"),
		"3": show("details"),
		"4": show("timeline"),
		"5": show("tree"),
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
		const clicks = key === "Enter" && target instanceof HTMLElement && target.matches("button, summary");

		if (event.defaultPrevented || event.altKey || help.open || typing && !command || clicks)
			return;
		if (action)
			action();
		else if (command || !(app.view === "timeline" ? timeline.press(key) : graphShows() && flame.press(key)))
			return;
		event.preventDefault();
	});
}
