// SPDX-License-Identifier: GPL-2.0-only
"use strict";
const js = require("@eslint/js");
const globals = require("globals");

module.exports = [
	js.configs.recommended,
	{ rules: { "eqeqeq": "error", "no-var": "error", "prefer-const": "error" } },
	{
		files: ["user/**"],
		languageOptions: { globals: globals.browser },
		// tsc finds undefined names, and knows what the other files declare.
		rules: { "no-undef": "off" },
	},
	{
		// Browser tests hold functions that run in the page.
		files: ["tests/**"],
		languageOptions: { globals: { ...globals.node, ...globals.browser } },
	},
];
