package edit

import "io/fs"

// On Windows a new file takes its rights from its folder.
func copyOwner(fs.FileInfo, string)     {}
func replaceable(_, _ fs.FileInfo) bool { return true }
