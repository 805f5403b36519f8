// Package limits states every bound on input and on kept state, in one place.
// docs/limits.md lists them for users.
package limits

import "time"

// Bounds on a call.
const (
	DefaultWait   = 40 * time.Second
	MaxWait       = time.Hour
	DefaultBudget = 8 << 10 // some clients hide a longer answer in a file
	ReadBudget    = 32 << 10
	MinBudget     = 300 // room for a conclusion and for the count of what was cut
	MaxBudget     = 4 << 20
	Message       = 16 << 20 // one request, from any way in
	PackageName   = 1 << 10  // the name or version of a package
	ListItems     = 1000     // items in one list argument
	TypedText     = 64 << 10 // typed into a terminal by one call
)

// Bounds on files.
const (
	FileSize     = 32 << 20  // a file that is read, searched or edited
	ChangeSize   = 128 << 20 // the files of one edit, before and after together
	SettingsSize = 1 << 20   // vise.toml, tasks.json or launch.json
	Replacements = 100000    // matches of one old text in one file
	MovedFiles   = 5000      // in a folder that is moved
	SearchHits   = 10000     // matching lines that are kept; the rest are counted
	SymbolFiles  = 500       // files whose symbols are listed for one lookup
	CallSymbols  = 100       // functions whose callers or callees are followed for one answer
	CheckedFiles = 300       // files re-checked after an edit, where the server checks one by one
)

// Bounds on a test run.
const (
	TestFailures = 1000    // failures that are described; the rest are counted
	TestMessage  = 8 << 10 // the message of one failure
	TestOutput   = 2 << 10 // the last output of one test
	CrashDump    = 1 << 20 // the stacks of a test process that died
)

// Bounds on what a server keeps.
const (
	LogSize         = 1 << 20 // the newest output of one job or child
	FinishedJobs    = 50
	LanguageServers = 8                // the one that has been idle longest makes room for another
	OpenFiles       = 8                // in each
	LanguageIdle    = 15 * time.Minute // with no question, after which a language server is stopped
	RestartPause    = time.Minute      // the longest before one that keeps crashing is started again
	CachedOutlines  = 4000
	CachedWords     = 256
	HistoryEdits    = 200
	Previews        = 20 // settled ones included
	HistorySize     = 256 << 20
)

// Bounds on a workspace server and its clients.
const (
	ServerIdle   = 30 * time.Minute // with no call and nothing running, after which it leaves
	KnownClients = 100              // clients that are told of a restart
	OpenPrompts  = 100              // questions to a person that await an answer
	PromptLife   = time.Hour
	HTTPSession  = 24 * time.Hour // without a request, after which it is closed
)

// Bounds on consoles.
const (
	Programs  = 32 // that run at once
	Panes     = 32
	PaneName  = 100
	TaskSteps = 100 // a task with those that it depends on
)

// Bounds on debugging.
const (
	Sessions       = 16
	Breakpoints    = 1000
	Watches        = 50
	AdapterStart   = 2 * time.Minute  // from starting a debug adapter to its having loaded the program
	AdapterMessage = 64 << 20         // one message from a debug adapter
	ComparedSize   = 16 << 10         // the part of a value in which a change is seen
	StopReading    = 10 * time.Second // to read a stop's frames, locals and watches
	Pausing        = 2 * time.Second  // after which a pause says where the threads are blocked
	Frames         = 100              // read at each stop
	DeepFrames     = 2000             // read on request
	Threads        = 200              // threads whose stacks are read for one answer
	ValueSize      = 5000             // of one value that is shown by itself
	TraceRows      = 5000             // after which a trace stops its program, unless limit says otherwise
	MaxTraceRows   = 50000
)

// Bounds on the XAML binding errors of one program.
const (
	BindingGroups = 500     // failing bindings that are described; the errors of the rest are counted
	BindingLine   = 8 << 10 // the part of a line that is read
)

// Bounds on .NET and Maven project files.
const (
	XMLDepth       = 200      // of elements in one another
	ProjectImports = 200      // files that are read for one project
	PropertySize   = 64 << 10 // what the properties in one value expand to
)
