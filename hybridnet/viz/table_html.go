package viz

import (
	"fmt"
	"strings"

	"github.com/hybridnet-go/lab/internal/report/describe"
)

// HTML returns the table as a fragment of HTML. It sets no colours, so it suits
// light and dark pages, and its styles are inline, which is all that JupyterLab
// keeps in a notebook not yet trusted.
func (t *Table) HTML() string {
	var out strings.Builder
	out.WriteString(`<div class="hybridnet-table">` + "\n")
	for _, b := range t.blocks(0) {
		switch {
		case b.title:
			fmt.Fprintf(&out, `<p style="margin:8px 0 4px 0"><b>%s</b></p>`+"\n", describe.HTML(b.paragraph))
		case b.paragraph != "":
			fmt.Fprintf(&out, `<p style="margin:4px 0;font-size:12px">%s</p>`+"\n", describe.HTML(b.paragraph))
		default:
			b.writeHTML(&out)
		}
	}
	out.WriteString("</div>")
	return out.String()
}

func (b block) writeHTML(out *strings.Builder) {
	cell := func(tag string, column int, more, content string) {
		side := "left"
		if b.right[column] {
			side = "right"
		}
		fmt.Fprintf(out, `<%s style="text-align:%s;padding:3px 8px%s">%s</%s>`, tag, side, more, content, tag)
	}
	out.WriteString(`<table style="margin:0 0 10px 0;border-collapse:collapse">` + "\n")
	if b.header != nil {
		out.WriteString("<thead><tr>")
		for j, lines := range b.header {
			cell("th", j, ";vertical-align:bottom",
				strings.ReplaceAll(describe.HTML(strings.Join(lines, "\n")), "\n", "<br>"))
		}
		out.WriteString("</tr></thead>\n")
	}
	out.WriteString("<tbody>\n")
	for _, row := range b.marked(describe.HTML, "<b>%s</b>") {
		out.WriteString("<tr>")
		if row == nil {
			fmt.Fprintf(out, `<td colspan="%d" style="text-align:left;padding:3px 8px"><i>%s</i></td>`,
				len(b.right), b.gap)
		}
		for j, content := range row {
			more := ""
			if b.right[j] {
				more = ";white-space:nowrap"
			}
			cell("td", j, more, content)
		}
		out.WriteString("</tr>\n")
	}
	out.WriteString("</tbody></table>\n")
}
