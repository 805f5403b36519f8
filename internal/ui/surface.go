package ui

import (
	"cmp"
	"context"
	"image"
	"time"

	"github.com/vise-ide/vise/internal/backend"
	"github.com/vise-ide/vise/internal/running"
)

// Surface is a page or a desktop app, as its driver offers it. Places count from the top left corner of the
// viewport, or of the app's first window. An element is given by its Node.Key.
type Surface interface {
	// Record is where the driver notes what happens by itself.
	Record() *Record
	// Tree reads all that is shown. Its root has the title as its name, and a page's address as its value.
	Tree(ctx context.Context, r Reading) (*Node, error)
	// Aim scrolls to an element, and gives a point at which the pointer would hit it. It fails with an Unready.
	Aim(ctx context.Context, key string) (image.Point, error)
	Pointer(ctx context.Context, g Gesture) error
	Press(ctx context.Context, chords []Chord) error
	// Type enters text at the focus.
	Type(ctx context.Context, text string) error
	// Operate acts on an element without the pointer. It fails with errors.ErrUnsupported where only the pointer can.
	Operate(ctx context.Context, key string, op Operation, values ...string) error
	// Scroll scrolls what holds an element, or with no key the whole, by so many screens.
	Scroll(ctx context.Context, key string, right, down float64) error
	Resize(ctx context.Context, size image.Point) error
	// Capture gives a PNG of an area, or with an empty one, of all that is in view.
	Capture(ctx context.Context, area image.Rectangle) ([]byte, error)
	// Settle returns once the elements have stopped changing, or ctx has ended.
	Settle(ctx context.Context)
	// Close closes a page that Vise has opened, and lets go of anything else.
	Close()
}

// Page is a tab of a browser.
type Page interface {
	Surface
	// Navigate goes to a URL, or "back", "forward" or "reload".
	Navigate(ctx context.Context, to string) error
	// Evaluate runs a script in the page, and words its value. With a key, the script has that as `element`.
	Evaluate(ctx context.Context, key, script string) (string, error)
	// Run awaits an expression whose value is a string, in a world of Vise's own. The top frame is "".
	Run(ctx context.Context, frame, expression string) (string, error)
	Answer(ctx context.Context, accept bool, text string) error
	// Markup gives the HTML of an element, or of those that match a selector, or else of the document.
	Markup(ctx context.Context, key, selector string, depth int) ([]string, error)
	// Whole is the area of the document.
	Whole(ctx context.Context) (image.Rectangle, error)
	// Bodies gives what a request has sent and received.
	Bodies(ctx context.Context, r Request) (sent, received []byte, err error)
	// Inspector is the WebSocket at which a debugger attaches to the page, or "".
	Inspector() string
}

// Browser is one that Vise has started or joined.
type Browser interface {
	NewPage(ctx context.Context) (Page, error)
	// Pages lists its open tabs, oldest first, whoever has opened them.
	Pages() []Page
	// Done is closed once it is gone.
	Done() <-chan struct{}
	// Close ends one that Vise has started, and leaves any other running.
	Close()
}

// Engine is a family of browsers.
type Engine struct {
	Programs []string // rows of the language table, the most wanted first
	// Launch starts one headless, with all its files in dir, which it removes at its end.
	Launch func(ctx context.Context, program backend.Found, dir string) (Browser, error)
	// Join connects to one that listens at host:port.
	Join func(ctx context.Context, address string) (Browser, error)
}

// Desktop is a platform's way to the windows of a program.
type Desktop interface {
	// Attach waits for a window of a process or its descendants.
	Attach(ctx context.Context, root func() int) (App, error)
}

// App is a desktop program.
type App interface {
	Surface
	Process() running.Process
}

// Reading says what a tree must have besides its usual content.
type Reading struct {
	Selectors []string // of CSS. Node.Matches has a bit for each
	Colors    bool
	Frames    func(address string) error // says why a document must not be read
}

// Gesture is what the pointer does.
type Gesture struct {
	At     image.Point
	Clicks int          // none only moves it there
	Right  bool         // the button
	To     *image.Point // where it is dragged
	Pace
}

// Pace is how a drag moves. The zero value suits most toolkits.
type Pace struct {
	Moves int
	Rest  time.Duration // before each move, in a desktop app
}

// Path gives the points through which a drag passes. Toolkits begin one only after some movement.
func (g Gesture) Path() (points []image.Point) {
	steps := cmp.Or(g.Moves, 8)
	for i := 1; g.To != nil && i <= steps; i++ {
		points = append(points, g.At.Add(g.To.Sub(g.At).Mul(i).Div(steps)))
	}
	return points
}

// Operation is what can be done to an element without the pointer.
type Operation string

// The operations.
const (
	Focus  Operation = "focus" // with the caret at the end
	Reveal Operation = "reveal"
	Set    Operation = "set"
	Select Operation = "select" // the options with these names
	Invoke Operation = "invoke"
	Upload Operation = "upload"
)

// Unready says why an element cannot be acted on yet, as in "is covered by div.modal".
type Unready string

func (u Unready) Error() string { return string(u) }

// Pause waits for a time, and reports whether ctx has lasted. Neither browsers nor toolkits announce that nothing happens.
func Pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
