package backend

// Trace says how an adapter follows calls. With none of it, Vise steps through them.
type Trace struct {
	// Request is a request of the adapter's own that takes the order which a probe would.
	Request string `toml:"request"`

	// The rest is for reading machine code, so that no step is needed.
	Env []string `toml:"env"` // for a trace that stops the program, unless the call sets the same
	// Depth is an expression whose magnitude is the same throughout a call, and larger in its callees.
	Depth string `toml:"depth"`
	// OwnRun is a condition that is false inside a call which an expression has made.
	OwnRun   string  `toml:"own_run"`
	Entry    Pattern `toml:"entry"`    // matches a line on which a function may start
	Header   Pattern `toml:"header"`   // captures, from that line on, its declaration up to its body
	Closure  Pattern `toml:"closure"`  // captures, on that line, the variable that a closure is given to
	Beyond   Pattern `toml:"beyond"`   // matches an instruction after the last of a function's body
	Return   Pattern `toml:"return"`   // matches the instruction that returns
	Epilogue Pattern `toml:"epilogue"` // matches an instruction before that, which is safer to stop at
	Jump     Pattern `toml:"jump"`     // matches an instruction that computes nothing
	Unnamed  Pattern `toml:"unnamed"`  // matches the variable of a result that has no name
	Named    Pattern `toml:"named"`    // captures the list of results in a function's header
	// OneResult matches the header of a function that has a result, and no such list.
	OneResult Pattern `toml:"one_result"`
	// LoopBody captures the variables of a loop whose body the compiler has made a function.
	LoopBody Pattern `toml:"loop_body"`
	// LogError captures the error in a logpoint's cell whose expression failed.
	LogError Pattern `toml:"log_error"`
}
