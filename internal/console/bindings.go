package console

import (
	"context"
	"slices"

	"github.com/vise-ide/vise/internal/bindings"
	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/job"
	"github.com/vise-ide/vise/internal/roots"
	"github.com/vise-ide/vise/internal/text"
)

// BindingError is a XAML binding that failed while a program ran. Its JSON field names are a promise.
type BindingError struct {
	bindings.Group
	Job    string       `json:"job"`
	Places []text.Place `json:"places,omitempty"` // the attributes that could have made it
}

// WatchBindings looks for binding errors in all that a new program or debug session will print.
func WatchBindings(j *job.Job) {
	if j.Kind == Kind || j.Kind == "session" {
		j.Log.Follower = new(bindings.Log)
	}
}

// BindingErrors gives those of each program's latest run, and the number of errors past the limit.
// With a file or folder as under, it keeps those that may come from there.
func (s *Service) BindingErrors(ctx context.Context, under string) (found []BindingError, dropped int) {
	var titles []string
	reader := files.NewReader(s.Projects.Roots)
	for _, j := range slices.Backward(s.Jobs.All()) {
		log, ok := j.Log.Follower.(*bindings.Log)
		if !ok || slices.Contains(titles, j.Title) {
			continue
		}
		if titles = append(titles, j.Title); !j.Running() {
			log.Flush()
		}
		groups, over := log.Groups()
		for _, group := range groups {
			if places := s.bindingPlaces(ctx, reader, group, under); under == "" || len(places) > 0 {
				found = append(found, BindingError{group, j.ID, places})
			}
		}
		dropped += over
	}
	return found, dropped
}

func (s *Service) bindingPlaces(ctx context.Context, reader *files.Reader, group bindings.Group, under string) (places []text.Place) {
	for _, path := range s.Projects.Files.Matching(bindings.Files...) {
		if under != "" && !roots.Within(under, path) {
			continue
		}
		if f, err := reader.Open(ctx, path); err == nil {
			for _, offset := range group.In(f.Text) {
				places = append(places, f.Place(f.Pos(offset)))
			}
		}
	}
	return places
}
