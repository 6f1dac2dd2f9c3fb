//go:build linux

package e2e

import (
	"strings"
	"testing"
)

func TestLabsOwnExportLooksLikeTheScreen(t *testing.T) {
	dir := newNotebook(t, "hybridnet", imports, `%%
nb.Fit(hybridnet.Run{Name: "<i>mine</i>", Data: datasets.Titanic, Epochs: 2})
gonbui.DisplayHTML("<script>document.title = 'hacked'</script><img src=x onerror=\"document.title = 'hacked'\">")`)
	_, address := startLab(t, dir)
	b := openTab(t, address.String())
	b.menu("Run", "Run All Cells")
	b.finished(codeCell(2), 2)

	// The export is a download in a new window. This takes its address, to show it here.
	b.page.MustEval(`() => { window.open = url => { window.exported = url } }`)
	b.menu("File", "Save and Export Notebook As", "HTML")
	b.click(".jp-Dialog .jp-mod-accept")
	var exported string
	b.until("the export starts", func() bool {
		exported = b.page.MustEval(`() => window.exported ?? ""`).Str()
		return exported != ""
	})
	contains(t, exported, "sanitize_html=true")
	b.page.MustEval(`url => { location.href = url }`, strings.Replace(exported, "download=true", "download=false", 1))
	b.until("the page is there", func() bool { return strings.Contains(b.text("body"), "Trained on") })

	contains(t, b.text("h1"), "Résumé")
	contains(t, b.text(".hybridnet-table th"), "accuracy")
	contains(t, b.text(".hybridnet-table p"), "<i>mine</i>")
	contains(t, strings.Join(b.all(".hybridnet-table td", "outerHTML"), ""), "text-align")
	contains(t, b.text(".highlight .kn"), "import") // coloured as Go
	for _, tag := range []string{"<p", "<th", "<tbody", "<br", "<h1"} {
		if strings.Contains(b.text("body"), tag) {
			t.Errorf("the page shows the tag %s", tag)
		}
	}
	if len(b.all("body script, [onerror]", "outerHTML")) > 0 {
		t.Error("a cell's script is in the page")
	}
}
