// SPDX-License-Identifier: GPL-2.0-only
#include "format/html_assets.h"

#define FILES(names) \
	".irp file," names "\n.incbin \"user/format/viewer/\\file\"\n.endr\n"

#define EMBED(name, files)                                                \
	asm(".pushsection .rodata\n.global " #name "\n" #name ":\n" files \
	    ".byte 0\n.popsection")

EMBED(kc_viewer_page, FILES("page.html"));
EMBED(kc_viewer_licence, FILES("LICENSE"));
EMBED(kc_viewer_style, FILES("theme.css,page.css"));

#define BASICS FILES("dom.js,spell.js,state.js,canvas.js,data.js,model.js")
#define ANALYSIS \
	FILES("shape.js,cost.js,samples.js,tree.js,search.js,analysis.js")
#define GRAPH FILES("layout.js,paint.js,tooltip.js,flame.js,captions.js")
#define VIEWS FILES("heat.js,heatmap.js,functions.js,table.js,details.js")
#define WAITS FILES("waits.js,lanes.js,contention.js")
#define APPLICATION FILES("toolbar.js,finder.js,app.js,keys.js,main.js")

EMBED(kc_viewer_modules, BASICS ANALYSIS GRAPH VIEWS WAITS APPLICATION);
