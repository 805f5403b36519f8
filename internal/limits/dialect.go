package limits

import "time"

// The dialects, whose originals bound neither time nor size.
const (
	DialectBudget  = 64 << 10
	DialectWait    = 10 * time.Minute // for a build, a launch or a package manager
	OpenDocuments  = 50               // the one that has been inactive longest makes room
	NextStop       = time.Second      // after a start or a continue, for a stop that comes at once
	StepEnd        = 5 * time.Second  // after a step, for its end
	FirstWindow    = 20 * time.Second // for a program to show one
	DumpedBytes    = 1024             // of memory, for one answer
	MatchedWidgets = 1000
)
