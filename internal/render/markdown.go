package render

import (
	"bytes"
	"fmt"
	"html"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	markup "github.com/yuin/goldmark/renderer/html"

	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/text"
)

const markdownPage = `<!doctype html><title>%s</title><style>
body { font: 16px/1.5 system-ui, sans-serif; max-width: 52em; margin: 1.5em auto; padding: 0 1em }
pre, code { background: #f3f4f6; border-radius: 4px } pre { padding: 1em; overflow: auto } img { max-width: 100%% }
table { border-collapse: collapse } td, th { border: 1px solid #ccc; padding: .3em .8em } blockquote { border-left: 4px solid #ccc; margin: 0; padding: 0 1em }
</style>`

// deepBlock finds quotes or lists in one another. The parser's time grows with the square of their depth.
var deepBlock = text.NewPattern(fmt.Sprintf(`(?m)^(?:[ \t]*(?:>|[-+*][ \t]|\d+[.)][ \t])){%d}`, limits.Nesting+1))

func fromMarkdown(d Document) Page {
	source := text.NewDoc(d.Text).WithLF()
	if at := deepBlock().FindStringIndex(source.Text); at != nil {
		return Page{Fault: tooDeep(source.LineAt(at[0]))}
	}
	var page bytes.Buffer
	fmt.Fprintf(&page, markdownPage, html.EscapeString(d.Name))
	if err := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(markup.WithUnsafe())).Convert([]byte(source.Text), &page); err != nil {
		return Page{Fault: &Fault{Message: err.Error()}}
	}
	return Page{Content: page.Bytes()}
}
