package project

// Active is what configure has chosen. Its JSON field names are a promise.
type Active struct {
	Solution      string `json:"solution,omitempty"` // a file or folder: what a call means that names no project
	Startup       string `json:"startup,omitempty"`  // what a launch means that names no program
	Configuration string `json:"configuration,omitempty"`
}

// Active gives the present choices, with Solution as an absolute path. An ecosystem seldom needs
// them: the service puts them into Scope.File, LaunchRequest.Program and each request's Configuration.
func (h Host) Active() Active { return Active{} }
