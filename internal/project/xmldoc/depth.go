package xmldoc

import (
	"encoding/xml"
	"fmt"

	"github.com/vise-ide/vise/internal/limits"
)

// Depth counts the elements that are open. A decoder bounds only those that it keeps, and not those that it skips.
type Depth int

// Follow takes each token in turn, and fails past the limit of nesting.
func (d *Depth) Follow(token xml.Token) error {
	switch token.(type) {
	case xml.StartElement:
		*d++
	case xml.EndElement:
		*d--
	}
	if *d > limits.Nesting {
		return fmt.Errorf("its elements are nested deeper than the limit of %d levels", limits.Nesting)
	}
	return nil
}
