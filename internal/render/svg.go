package render

import (
	"encoding/xml"
	"errors"
	"io"
	"strings"

	"github.com/vise-ide/vise/internal/project/xmldoc"
	"github.com/vise-ide/vise/internal/text"
)

var entity = text.NewPattern(`<!ENTITY\s+([\w.-]+)`)

func checkSVG(source string) *Fault {
	decoder := xml.NewDecoder(strings.NewReader(source))
	decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	decoder.Entity = map[string]string{}
	for _, declared := range entity().FindAllStringSubmatch(source, -1) {
		decoder.Entity[declared[1]] = ""
	}
	for rooted, depth := false, xmldoc.Depth(0); ; {
		token, err := decoder.Token()
		line, _ := decoder.InputPos()
		start, starts := token.(xml.StartElement)
		syntax, isSyntax := errors.AsType[*xml.SyntaxError](err)
		switch {
		case depth.Follow(token) != nil:
			return tooDeep(line)
		case isSyntax:
			return &Fault{Line: syntax.Line, Message: syntax.Msg}
		case errors.Is(err, io.EOF) && rooted:
			return nil
		case err != nil && !errors.Is(err, io.EOF):
			return &Fault{Line: line, Message: err.Error()}
		case err != nil || starts && !rooted && (start.Name.Local != "svg" || start.Name.Space == ""):
			return &Fault{Line: line, Message: `a browser draws only a root of <svg xmlns="http://www.w3.org/2000/svg">`}
		}
		rooted = rooted || starts
	}
}
