package review

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/event"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/problems"
	"github.com/vise-ide/vise/internal/text"
)

// Proposal is a change to files, or a command that would make one.
type Proposal struct {
	Title   string             `json:"title"`
	Files   []File             `json:"files,omitempty"`
	Command []string           `json:"command,omitempty"`
	Dir     string             `json:"dir,omitempty"` // in which the command runs
	Checked bool               `json:"checked"`       // a language server has looked at the result
	Caused  []problems.Problem `json:"caused,omitempty"`
	Cured   int                `json:"cured,omitempty"`
	Partial string             `json:"partial,omitempty"` // why errors may be missing
}

// File is one file before and after. Its lines end in line feeds, whatever they do on disk.
type File struct {
	Path     string `json:"path"`
	Action   string `json:"action"` // changed, created, deleted or moved
	From     string `json:"from,omitempty"`
	Before   string `json:"before"`
	After    string `json:"after"`
	Editable bool   `json:"editable,omitempty"`
}

// State is how far a review has got.
type State string

// The states.
const (
	Pending  State = "pending"
	Accepted State = "accepted"
	Rejected State = "rejected"
	Failed   State = "failed" // it was accepted, and could not be made
)

// Summary is a review without its content.
type Summary struct {
	ID     int       `json:"id"`
	Title  string    `json:"title"`
	Client string    `json:"client"`
	Paths  []string  `json:"paths"`
	Began  time.Time `json:"began"`
	State  State     `json:"state"`
	Reason string    `json:"reason,omitempty"` // for a rejection or a failure
	Edit   string    `json:"edit,omitempty"`   // the id under which it can be undone
}

// Verdict is what a person decides.
type Verdict struct {
	Accept bool           `json:"accept"`
	Reason string         `json:"reason"`
	Texts  map[int]string `json:"texts"` // what they have made of some files, by index
}

// Review is a proposal on the desk.
type Review struct {
	desk     *Desk
	summary  Summary
	proposal Proposal
	decided  chan Verdict
	Verdict  Verdict // once Ask has given it
}

// Rejection is the error of a change that a person has turned down.
type Rejection struct{ Reason string }

func (r *Rejection) Error() string {
	if r.Reason == "" {
		return "a person rejected this change, and gave no reason"
	}
	return "a person rejected this change: " + r.Reason
}

// Ask waits until a person has decided. The end of ctx withdraws the proposal. Once it is accepted, the
// caller carries it out and calls Finish.
func (d *Desk) Ask(ctx context.Context, p Proposal) (*Review, error) {
	r, err := d.add(caller.From(ctx).Label(), p)
	if err != nil {
		return nil, err
	}
	where := "A person decides in `vise panel` or `vise review`"
	if d.Attended() {
		where = "A person has it before them"
	}
	caller.Progress(ctx, fmt.Sprintf("review %d is pending, and nothing is written until it is accepted. %s", r.summary.ID, where))
	select {
	case r.Verdict = <-r.decided:
	case <-ctx.Done():
		d.change(func() {
			if r.summary.State == Pending {
				d.counts.Rejected++
			}
			r.summary.State, r.summary.Reason = Rejected, "Its client withdrew it."
		})
		return nil, fmt.Errorf("review %d was withdrawn before a person had decided: %w", r.summary.ID, context.Cause(ctx))
	}
	if !r.Verdict.Accept {
		return nil, &Rejection{r.Verdict.Reason}
	}
	caller.Progress(ctx, "making the accepted change")
	return r, nil
}

func (d *Desk) add(client string, p Proposal) (r *Review, err error) {
	if d.Closed {
		return nil, errors.New("review is on in this workspace, and no person can review for a client that runs with --in-process. `vise review --off` turns it off")
	}
	r = &Review{desk: d, proposal: p, decided: make(chan Verdict, 1)}
	r.summary = Summary{Title: p.Title, Client: client, Paths: []string{}, Began: time.Now(), State: Pending}
	for _, f := range p.Files {
		r.summary.Paths = append(r.summary.Paths, f.Path)
	}
	d.change(func() {
		if len(d.pending()) >= limits.PendingReviews {
			err = fmt.Errorf("%d changes are waiting for review already. Wait for those, or stop their jobs", limits.PendingReviews)
			return
		}
		d.numbered++
		r.summary.ID, d.reviews = d.numbered, append(d.reviews, r)
		d.forget()
	})
	return r, err
}

// forget drops the oldest settled reviews that are past the limits.
func (d *Desk) forget() {
	count, size := 0, 0
	for i, r := range slices.Backward(d.reviews) {
		if r.summary.State == Pending {
			continue
		}
		for _, f := range r.proposal.Files {
			size += len(f.Before) + len(f.After)
		}
		if count++; count > limits.SettledReviews || size > limits.FileSize {
			d.reviews = slices.Delete(d.reviews, i, i+1)
		}
	}
}

func (d *Desk) change(edit func()) {
	d.mu.Lock()
	edit()
	d.mu.Unlock()
	d.Events.Publish(event.Reviews)
}

// Finish records what came of an accepted change. A nil Review records nothing.
func (r *Review) Finish(edit string, failure error) {
	if r == nil {
		return
	}
	r.desk.change(func() {
		if r.summary.Edit = edit; failure != nil {
			r.summary.State, r.summary.Reason = Failed, failure.Error()
		}
	})
}

// Decide settles a pending review.
func (d *Desk) Decide(id int, v Verdict) (err error) {
	d.change(func() {
		r := d.find(id)
		if r == nil || r.summary.State != Pending {
			err = fmt.Errorf("review %d is no longer pending", id)
			return
		}
		files := slices.Clone(r.proposal.Files)
		for i, after := range v.Texts {
			if i < 0 || i >= len(files) || !files[i].Editable {
				err = fmt.Errorf("review %d has no file %d that can be edited", id, i)
				return
			}
			files[i].After = after
		}
		if v.Reason = text.Clip(strings.TrimSpace(v.Reason), limits.Reason); v.Accept {
			r.summary.State, r.proposal.Files = Accepted, files
			d.counts.Accepted++
		} else {
			r.summary.State, r.summary.Reason = Rejected, v.Reason
			d.counts.Rejected++
		}
		r.decided <- v
	})
	return err
}

func (d *Desk) find(id int) *Review {
	if at, found := slices.BinarySearchFunc(d.reviews, id, func(r *Review, id int) int { return cmp.Compare(r.summary.ID, id) }); found {
		return d.reviews[at]
	}
	return nil
}

func (d *Desk) pending() (list []Summary) {
	for _, r := range d.reviews {
		if r.summary.State == Pending {
			list = append(list, r.summary)
		}
	}
	return list
}

// Pending lists the reviews that wait, oldest first.
func (d *Desk) Pending() []Summary {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.pending()
}

// All lists the pending reviews and the latest settled ones, oldest first.
func (d *Desk) All() ([]Summary, Counts) {
	d.mu.Lock()
	defer d.mu.Unlock()
	list := make([]Summary, len(d.reviews))
	for i, r := range d.reviews {
		list[i] = r.summary
	}
	return list, d.counts
}

// Proposal gives what a review is about.
func (d *Desk) Proposal(id int) (Proposal, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if r := d.find(id); r != nil {
		return r.proposal, nil
	}
	return Proposal{}, fmt.Errorf("there is no review %d", id)
}
