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
	Nesting      = 200       // of a JSON, XML or Markdown file
	GlobSize     = 1 << 10
	GlobChoices  = 1000 // the patterns that a glob's braces stand for
	PathSize     = 4096
	SettingsSize = 1 << 20 // vise.toml, tasks.json or launch.json
	Replacements = 100000  // matches of one old text in one file
	MovedFiles   = 5000    // in a folder that is moved
	SearchHits   = 10000   // matching lines that are kept; the rest are counted
	SymbolFiles  = 500     // files whose symbols are listed for one lookup
	CallSymbols  = 100     // functions whose callers or callees are followed for one answer
	CheckedFiles = 300     // files re-checked after an edit, where the server checks one by one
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

// Bounds on review and on the panel.
const (
	PendingReviews = 50
	SettledReviews = 50          // that can still be looked at, within FileSize together
	Reason         = 4 << 10     // for a rejection
	ReviewStep     = time.Minute // for language servers to check a change, before its review and after
	ForeignWrite   = time.Minute // for another program to write what a person has accepted
	KeptCalls      = 500
	KeptAnswer     = 2 << 10     // the part of a call's answer that the timeline shows
	Transcripts    = 20          // whose usage is counted
	PromptHook     = time.Second // for the server to describe a stop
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
	FaultReading   = time.Minute      // the same at an exception or a signal
	Pausing        = 2 * time.Second  // after which a pause says where the threads are blocked
	Frames         = 100              // read at each stop
	DeepFrames     = 2000             // read on request
	Threads        = 200              // threads whose stacks are read for one answer
	ValueSize      = 5000             // of one value that is shown by itself
	TraceRows      = 5000             // after which a trace stops its program, unless limit says otherwise
	MaxTraceRows   = 50000
	Hanging        = 10 * time.Second // after which debug_test takes a test that waits to hang
	Detaching      = 5 * time.Second  // for a debugger to let go of a program that must live on
	Tasks          = 1024             // threads or tasks whose stacks are grouped for one answer
	Expansions     = 300              // values whose parts are read for one answer
	MemoryRead     = 256              // bytes for one answer
)

// Bounds on pages and desktop apps.
const (
	Views         = 32 // that are open at once
	ViewClients   = 8  // for which each remembers what they were last told
	Steps         = 100
	Elements      = 200000           // read from one page
	Widgets       = 3000             // read from one desktop app
	ShownText     = 500              // of one element, unless it is asked for by itself
	Found         = 100              // elements in the answer to one search
	UILog         = 1000             // console messages of one page, and likewise its requests
	LoggedText    = 8 << 10          // of one of those messages, or of the address or body of a request
	Body          = 4 << 20          // of a response that is read
	PictureSide   = 4096             // pixels
	Pictures      = 20               // that are kept on disk
	AnswerImages  = 4                // pictures in one answer
	FocusChanges  = 1000             // in the audit
	Actionable    = 5 * time.Second  // for an element to be there, enabled and uncovered
	Settling      = 5 * time.Second  // for a view to come to rest after a step
	FrameAnswer   = 3 * time.Second  // after which a frame counts as unreadable
	BrowserStart  = time.Minute      // and likewise for the private display
	DisplayAnswer = 5 * time.Second  // for a display or a bus to accept a connection
	HeldRequest   = 30 * time.Minute // for the response to a request that has stopped at a breakpoint
)

// Bounds on previews, watched programs and the hosts in apps.
const (
	Events           = 256              // in the log of each topic
	EventText        = 4 << 10          // of one event's message
	Apps             = 32               // that are connected at once
	Rendering        = 10 * time.Second // to make a page of Markdown or a template
	RenderStack      = 16 << 20
	RenderMemory     = 512 << 20
	SiblingTemplates = 200
	Showing          = time.Minute      // for a preview to show one text
	Noticing         = 10 * time.Second // for a watcher to begin a reload
	AppAnswer        = 5 * time.Second  // for a host to answer what Vise asks by itself, and to come up
	AppRestart       = 2 * time.Minute  // for which a host that has left is awaited back
)

// Bounds on profiling.
const (
	ProfileSize    = 256 << 20        // what a runtime records
	ProfileWriting = 30 * time.Second // for a program to write its profile
	ProfileLeak    = 4 << 20          // memory left at the end, from which on that is what is ranked
	ProfileSites   = 50
	Profiles       = 20 // that are kept on disk
)

// Bounds on Node's inspector.
const (
	InspectorMessage = 256 << 20
	InspectorAnswer  = 30 * time.Second
	InspectorOpening = 5 * time.Second // from asking a process for its inspector to its listening
	ScriptEvaluation = 10 * time.Second
	AsyncStacks      = 8 // the awaits that are followed beyond a stack
)

// Bounds on the XAML binding errors of one program.
const (
	BindingGroups = 500     // failing bindings that are described; the errors of the rest are counted
	BindingLine   = 8 << 10 // the part of a line that is read
)

// Bounds on project files.
const (
	ProjectImports = 200      // files that are read for one project
	PropertySize   = 64 << 10 // what the properties in one value expand to
	PresetValue    = 1 << 20  // likewise, the macros in one value of a CMake preset
)
