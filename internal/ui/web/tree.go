package web

import (
	"context"
	"errors"
	"image"
	"strconv"

	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/ui"
)

// told is an element as tree.js has it.
type told struct {
	Key      int      `json:"k"`
	Role     string   `json:"r"`
	Name     string   `json:"n"`
	Value    string   `json:"v"`
	ID       string   `json:"i"`
	States   []string `json:"s"`
	Box      [4]int   `json:"b"`
	Matches  int      `json:"m"`
	Colors   []string `json:"l"`
	Origin   [2]int   `json:"o"`
	Children []told   `json:"c"`
}

// reader joins the trees of a page's frames.
type reader struct {
	*Page
	ui.Reading
	holders map[string]string
}

// Tree reads the page with all its frames. One that cannot be read is marked so.
func (p *Page) Tree(ctx context.Context, reading ui.Reading) (*ui.Node, error) {
	r := reader{p, reading, map[string]string{}}
	root, err := r.document(ctx, "", image.Point{})
	if err == nil {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.holders = r.holders
	}
	return root, err
}

func (r reader) document(ctx context.Context, frame string, origin image.Point) (*ui.Node, error) {
	var read struct {
		Document, Title, URL string
		Children             []told
		Unread               int
		Failed               bool
	}
	if err := r.steadily(ctx, frame, "tree", &read, append([]string{}, r.Selectors...), r.Colors, limits.Elements); err != nil {
		return nil, err
	}
	r.Record().Shows(read.URL)
	if err := r.Frames(read.URL); err != nil {
		return nil, err
	}
	if read.Failed && frame != "" {
		return nil, errUnreadable
	}
	var convert func(list []told) []*ui.Node
	convert = func(list []told) (nodes []*ui.Node) {
		for _, t := range list {
			local := read.Document + "." + strconv.Itoa(t.Key)
			n := &ui.Node{
				Key: frame + " " + local, Role: t.Role, Name: t.Name, Value: t.Value, ID: t.ID, States: t.States, Matches: t.Matches,
				Box: &ui.Box{X: origin.X + t.Box[0], Y: origin.Y + t.Box[1], Width: t.Box[2], Height: t.Box[3]}, Children: convert(t.Children),
			}
			if len(t.Colors) == 2 {
				n.Color, n.Background = t.Colors[0], t.Colors[1]
			}
			if t.Role == "frame" && r.enter(ctx, n, frame, local, origin.Add(image.Pt(t.Origin[0], t.Origin[1]))) != nil {
				n.States = append(n.States, "unreadable")
			}
			nodes = append(nodes, n)
		}
		return nodes
	}
	root := &ui.Node{Key: read.Document, Role: "page", Name: read.Title, Value: read.URL, Children: convert(read.Children)}
	if read.Unread > 0 {
		root.Children = append(root.Children, &ui.Node{Role: ui.More, Count: read.Unread})
	}
	return root, ctx.Err()
}

var errUnreadable = errors.New("the frame has failed to load, or is one too many")

// enter gives a frame's element the content of its document.
func (r reader) enter(ctx context.Context, n *ui.Node, parent, local string, origin image.Point) error {
	const most = 100
	ctx, cancel := context.WithTimeout(ctx, limits.FrameAnswer)
	defer cancel()
	frame, err := r.Child(ctx, parent, element(local))
	if err != nil {
		return err
	} else if len(r.holders) == most {
		return errUnreadable
	}
	r.holders[frame] = n.Key
	content, err := r.document(ctx, frame, origin)
	if err != nil {
		return err
	}
	if n.Children = content.Children; n.Name == "" {
		n.Name = content.Name
	}
	return nil
}
