package dialect

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/vise-ide/vise/internal/limits"
)

// domScript reads a document in the same form in every browser: that of Chromium's DOM.Node. A node keeps its
// id for the life of the document.
const domScript = `(({ depth, selector, form, most }) => {
  const known = (globalThis.viseNodes ??= { ids: new WeakMap(), count: 0 });
  const id = (n) => known.ids.get(n) ?? (known.ids.set(n, ++known.count), known.count);
  const attributes = (n) => [...(n.attributes ?? [])].map((a) => [a.name, a.value]);
  const tell = (n, left) => {
    const children = [...n.childNodes].filter((child) => child.nodeType !== 3 || child.nodeValue.trim());
    const told = { nodeId: id(n), backendNodeId: id(n), nodeType: n.nodeType, nodeName: n.nodeName, localName: n.localName ?? "", nodeValue: n.nodeValue ?? "" };
    if (n.nodeType === 1) told.attributes = attributes(n).flat();
    if (n.nodeType === 9) Object.assign(told, { documentURL: n.URL, baseURL: n.baseURI });
    told.childNodeCount = children.length;
    if (left > 0 && children.length) told.children = children.map((child) => tell(child, left - 1));
    return told;
  };
  if (!selector) return JSON.stringify(tell(document, depth));
  const found = [...document.querySelectorAll(selector)];
  const named = (n) => Object.fromEntries(attributes(n));
  if (form === "nodes") {
    return JSON.stringify({ count: found.length, nodes: found.slice(0, most).map((n) => ({ nodeId: id(n), nodeName: n.nodeName, nodeType: n.nodeType, attributes: named(n) })) });
  }
  return JSON.stringify(!found.length ? null : form === "html" ? found[0].outerHTML : { selector, attributes: named(found[0]) });
})`

// readDOM passes its question as JSON, so a selector stays text.
func (p page) readDOM(ctx context.Context, question object) (found any, err error) {
	asked, _ := json.Marshal(question) // it is plain data
	raw, err := p.ws.UI.Query(ctx, p.View, fmt.Sprintf("%s(%s)", domScript, asked))
	if err == nil {
		err = json.Unmarshal([]byte(raw), &found)
	}
	return found, err
}

func domGet(ctx context.Context, p page, a struct {
	Depth int `json:"depth" default:"3"`
}) (reply, error) {
	root, err := p.readDOM(ctx, object{"depth": a.Depth})
	return reply{Data: root}, err
}

func domQuery(ctx context.Context, p page, a struct {
	selectorArg
	ReturnType string `json:"returnType" enum:"nodes|html|attributes" default:"nodes"`
}) (reply, error) {
	found, err := p.readDOM(ctx, object{"selector": a.Selector, "form": a.ReturnType, "most": limits.ListItems})
	switch markup, isMarkup := found.(string); {
	case err != nil:
		return fail(err)
	case found == nil:
		return failf("no element matches %.200s", a.Selector)
	case isMarkup:
		return reply{Text: markup}, nil
	}
	return reply{Data: found}, nil
}
