package xmldoc

import (
	"encoding/xml"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"

	"github.com/vise-ide/vise/internal/text"
)

// XML forbids most control characters, but test runners copy a terminal's escape codes into it.
var forbiddenInXML = text.NewPattern(`(?:\x1b|&#(?:27|x1[bB]);)\[[0-9;]*m|[\x00-\x08\x0b\x0c\x0e-\x1f]|&#(?:[0-8]|1[124-9]|2[0-9]|3[01]|x0?[0-8bBcCeEfF]|x1[[:xdigit:]]);`)

// Decoder reads a tool's report from a file's text, as files.Load gives it.
func Decoder(content string) *xml.Decoder {
	d := xml.NewDecoder(strings.NewReader(forbiddenInXML().ReplaceAllString(content, "")))
	d.CharsetReader = func(label string, rest io.Reader) (io.Reader, error) {
		if utf8.ValidString(content) { // UTF-16 is decoded by now, though the declaration still names it
			return rest, nil
		}
		encoding, err := htmlindex.Get(label)
		if err != nil {
			return nil, err
		}
		return encoding.NewDecoder().Reader(rest), nil
	}
	return xml.NewTokenDecoder(&shallow{decoder: d})
}

// shallow passes tokens on up to the limit of nesting.
type shallow struct {
	decoder *xml.Decoder
	depth   Depth
}

func (s *shallow) Token() (xml.Token, error) {
	token, err := s.decoder.Token()
	if err := s.depth.Follow(token); err != nil {
		return nil, err
	}
	return token, err
}

// RootName gives the name of a document's first element, or "" if the text is no XML.
func RootName(content string) string {
	const prolog = 16 << 10
	head := strings.ToValidUTF8(content[:min(len(content), prolog)], "")
	for d := Decoder(head); ; {
		token, err := d.Token()
		if err != nil {
			return ""
		}
		if start, ok := token.(xml.StartElement); ok {
			return start.Name.Local
		}
	}
}
