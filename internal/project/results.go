package project

import "context"

// ResultReader is an Ecosystem with a format of its own for test results. The service reads JUnit XML.
type ResultReader interface {
	// ReadResults tells run of the tests in a file's decoded text, and runs nothing. It gives
	// ErrUnsupported for a text in another format.
	ReadResults(ctx context.Context, content string, run *TestRun) error
}
