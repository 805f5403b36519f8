package console

import (
	"fmt"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/job"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/text"
)

// PaneKind is the kind of a pane's job, which has a log and no work.
const PaneKind = "pane"

// PaneName gives the name in an id such as "pane notes", and whether it is a pane's id.
func PaneName(id string) (string, bool) {
	kind, name, _ := strings.Cut(strings.TrimSpace(id), " ")
	return strings.TrimSpace(name), strings.EqualFold(kind, PaneKind)
}

// Panes lists the panes, oldest first.
func (s *Service) Panes() []*job.Job {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.panes)
}

// Find looks up a pane or a job. With create, a pane that does not exist is made.
func (s *Service) Find(id string, create bool) (*job.Job, error) {
	name, isPane := PaneName(id)
	if !isPane {
		return s.Jobs.Find(id)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	var ids []string
	for _, pane := range s.panes {
		if strings.EqualFold(pane.Title, name) {
			return pane, nil
		}
		ids = append(ids, pane.ID)
	}
	switch {
	case name == "" || len(name) > limits.PaneName || strings.ContainsAny(name, "\r\n"):
		return nil, fmt.Errorf("a pane has a name of one line and at most %d bytes, as in id=\"pane notes\"", limits.PaneName)
	case !create && len(ids) == 0:
		return nil, fmt.Errorf("there is no pane %q. control makes one when it sends it text", name)
	case !create:
		return nil, fmt.Errorf("there is no pane %q. There are: %s", name, text.Some(ids, 10))
	case len(s.panes) >= limits.Panes:
		return nil, fmt.Errorf("there are %d panes, which is the limit. control action=stop removes one", len(s.panes))
	}
	pane := job.Idle(job.Spec{Kind: PaneKind, Title: name})
	s.panes = append(s.panes, pane)
	return pane, nil
}

// Remove forgets a pane.
func (s *Service) Remove(pane *job.Job) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.panes = slices.DeleteFunc(s.panes, func(other *job.Job) bool { return other == pane })
}
