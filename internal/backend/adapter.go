package backend

// Adapter is the row of a debug adapter.
type Adapter struct {
	Program string `toml:"program"`
}
