// SPDX-License-Identifier: MIT
// What the user can do with a function, in any view.
import { linkButton } from "./dom.js";
import { toggleItem } from "./state.js";

/** @import { Analysis } from "./analysis.js" */
/** @import { Store } from "./state.js" */

/**
 * The change of state that leaves out the samples with a function in their stacks.
 * @param {Analysis} analysis
 * @param {number} func
 */
export function dropChange({ model, state, tree, zoomed }, func) {
	return {
		drop: toggleItem(state.drop, model.functions[func].key),
		...func === zoomed[0].func && { zoom: "" },
		...func === tree.root.func && { merge: "", zoom: "" },
	};
}

/**
 * The change of state that counts a function as part of its callers.
 * @param {Analysis} analysis
 * @param {number} func
 */
export function foldChange({ model, state, tree, keepingZoom }, func) {
	const fold = toggleItem(state.fold, model.functions[func].key);
	return func === tree.root.func ? { fold, merge: "", zoom: "" } : keepingZoom({ fold });
}

/**
 * @param {Store} store
 * @param {Analysis} analysis
 * @param {number} func
 */
export function functionActions(store, analysis, func) {
	const { key, kind, name } = analysis.model.functions[func];
	const isCode = kind.family !== "marker" && !/^\[\w+\]$/.test(name);

	return [
		func !== analysis.tree.root.func &&
			linkButton("Merge all its calls", () => store.set({ merge: key, zoom: "" })),
		linkButton("Callers and callees",
			() => store.set({ view: "functions", function: key, merge: "", zoom: "" })),
		linkButton("Drop its samples", () => store.set(dropChange(analysis, func))),
		isCode && linkButton("Fold into callers", () => store.set(foldChange(analysis, func))),
	];
}
