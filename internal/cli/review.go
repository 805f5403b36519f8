package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/term"
	"github.com/google/shlex"

	"github.com/vise-ide/vise/internal/proc"
	"github.com/vise-ide/vise/internal/review"
	"github.com/vise-ide/vise/internal/text"
)

type reviewCommand struct {
	workspaceFlag
	Off bool `help:"Turn review off for the workspace, and do no more."`
}

func (c *reviewCommand) Run(ctx context.Context) error {
	if !term.IsTerminal(os.Stdin.Fd()) || !term.IsTerminal(os.Stdout.Fd()) {
		return errors.New("this is for a person, and so needs a terminal")
	}
	if err := c.errand(ctx, "turn", !c.Off, new(none)); err != nil || c.Off {
		if err == nil {
			fmt.Println("Review is off.")
		}
		return err
	}
	var link opened
	if err := c.errand(ctx, "link", none{}, &link); err != nil {
		return err
	}
	fmt.Printf("Review is on, until `vise review --off`. %s\n", link.aboutLink())
	defer context.AfterFunc(ctx, func() { os.Exit(exitInterrupted) })() // nothing ends a read of a terminal
	for in, skipped := bufio.NewReader(os.Stdin), []int{}; ; {
		fmt.Println("Waiting for a change.")
		var r pendingReview
		if err := c.errand(ctx, "next", skipped, &r); err != nil {
			return err
		}
		verdict, err := askAbout(r, in)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil || verdict == nil {
			skipped = append(skipped, r.Summary.ID)
		} else if err := c.errand(ctx, "decide", decision{r.Summary.ID, *verdict}, new(none)); err != nil {
			fmt.Println(visible(err.Error()))
		}
	}
}

// askAbout gives no verdict for a review that the person skips, and io.EOF when they leave.
func askAbout(r pendingReview, in *bufio.Reader) (*review.Verdict, error) {
	verdict := &review.Verdict{Texts: map[int]string{}}
	for printReview(r); ; {
		fmt.Print("[a]ccept, [e]dit, [r]eject, [s]kip or [q]uit? ")
		line, err := in.ReadString('\n')
		if err != nil {
			return nil, io.EOF
		}
		switch choice, reason, _ := strings.Cut(strings.TrimSpace(line), " "); strings.ToLower(choice) {
		case "a", "accept":
			verdict.Accept = true
			return verdict, nil
		case "r", "reject":
			if reason == "" {
				fmt.Print("Why? ")
				reason, _ = in.ReadString('\n') // a reason may be left out
			}
			return &review.Verdict{Reason: reason}, nil
		case "e", "edit":
			if err := amend(r.Proposal.Files, verdict.Texts); err != nil {
				fmt.Println(visible(err.Error()))
			}
			printReview(r)
		case "s", "skip":
			return nil, nil
		case "q", "quit":
			return nil, io.EOF
		}
	}
}

// amend opens the person's editor on a copy of each file that can be edited.
func amend(files []review.File, texts map[int]string) error {
	editor, err := shlex.Split(cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR")))
	if err != nil || len(editor) == 0 {
		return errors.New("set EDITOR to the command of your editor")
	}
	dir, err := os.MkdirTemp("", "vise-review")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	err = errors.New("nothing in this change can be edited")
	for i, f := range files {
		if !f.Editable {
			continue
		}
		path := filepath.Join(dir, filepath.Base(f.Path))
		if err = os.WriteFile(path, []byte(f.After), 0o600); err == nil {
			err = proc.Foreground(append(editor, path))
		}
		raw, unread := os.ReadFile(path)
		doc, undecoded := text.Decode(raw)
		if err = cmp.Or(err, unread, undecoded); err != nil {
			return err
		}
		files[i].After = doc.WithLF().Text
		texts[i] = files[i].After
	}
	return err
}

const bold, red, green = "1", "31", "32"

func say(style, line string) {
	if line = visible(line); style == "" || os.Getenv("NO_COLOR") != "" {
		fmt.Println(line)
	} else {
		fmt.Printf("\x1b[%sm%s\x1b[0m\n", style, line)
	}
}

// visible quotes a line with a character that a terminal would obey or hide.
func visible(line string) string {
	if strings.ContainsFunc(line, func(r rune) bool { return r != '\t' && !strconv.IsGraphic(r) }) {
		return strconv.QuoteToGraphic(line)
	}
	return line
}

func printReview(r pendingReview) {
	p := r.Proposal
	fmt.Println()
	say(bold, fmt.Sprintf("Review %d from %s: %s", r.Summary.ID, r.Summary.Client, p.Title))
	if p.Command != nil {
		say("", fmt.Sprintf("It would run, in %s: %q", p.Dir, p.Command))
	}
	for _, f := range p.Files {
		say(bold, strings.TrimSuffix(fmt.Sprintf("%s %s from %s", f.Path, f.Action, f.From), " from "))
		printHunks(f)
	}
	if p.Checked {
		say(bold, fmt.Sprintf("%s, %d fixed.", text.Count(len(p.Caused), "new error"), p.Cured))
	}
	for _, problem := range p.Caused {
		say(red, fmt.Sprintf("%s %s", problem.Place, strings.Join(strings.Fields(problem.Message), " ")))
	}
	if p.Partial != "" {
		say("", "Errors may be missing: "+p.Partial)
	}
}

func printHunks(f review.File) {
	const around = 3
	before, after, shown := text.NewDoc(f.Before), text.NewDoc(f.After), 0
	lines := func(style, mark string, doc *text.Doc, from, to int) {
		for line := from + 1; line <= to; line++ {
			say(style, fmt.Sprintf("%5d %s %s", line, mark, visible(doc.Line(line))))
		}
	}
	hunks := f.Hunks()
	for i, h := range hunks {
		lines("", " ", after, max(h.After[0]-around, shown), h.After[0])
		lines(red, "-", before, h.Before[0], h.Before[1])
		lines(green, "+", after, h.After[0], h.After[1])
		if shown = min(h.After[1]+around, after.Lines()); i+1 < len(hunks) {
			shown = min(shown, hunks[i+1].After[0])
		}
		lines("", " ", after, h.After[1], shown)
	}
}
