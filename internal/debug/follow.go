package debug

import (
	"context"
	"encoding/binary"
	"hash/crc32"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"

	"github.com/vise-ide/vise/internal/files"
)

const printSize = crc32.Size

// printsOf gives a short hash of each line of a file, whatever its white space.
func printsOf(file *files.File) []byte {
	prints := make([]byte, 0, printSize*file.Lines())
	for line := 1; line <= file.Lines(); line++ {
		prints = binary.BigEndian.AppendUint32(prints, crc32.ChecksumIEEE([]byte(strings.Join(strings.Fields(file.Line(line)), ""))))
	}
	return prints
}

func splitPrints(prints []byte) (lines []string) {
	for one := range slices.Chunk(prints, printSize) {
		lines = append(lines, string(one))
	}
	return lines
}

// followLine says where a line is after an edit. One that was rewritten keeps its place among the
// new lines, and one that was deleted hands over to the next.
func followLine(before, after []string, line int) int {
	at, shift := line-1, 0
	if at >= len(before) {
		return line
	}
	for _, change := range lcs.DiffLines(before, after) {
		if at < change.Start {
			break
		}
		if shift = change.ReplEnd - change.End; at >= change.End {
			continue
		}
		if moved := slices.Index(after, before[at]); moved >= 0 && isSingle(before, before[at]) && isSingle(after, before[at]) {
			return moved + 1
		}
		return min(change.ReplStart+at-change.Start, max(change.ReplEnd-1, change.ReplStart)) + 1
	}
	return line + shift
}

func isSingle(lines []string, line string) bool {
	return !slices.Contains(lines[slices.Index(lines, line)+1:], line)
}

// follow moves the breakpoints with their lines, whatever has edited the files. It asks no language server.
func (s *Service) follow() {
	s.mu.Lock()
	defer s.mu.Unlock()
	fresh, moved := map[string]site{}, false
	for i := range s.breakpoints {
		b := &s.breakpoints[i]
		if !b.onLine() {
			continue
		}
		now, ok := fresh[b.file.Abs]
		if !ok {
			now = s.reread(b.file)
			fresh[b.file.Abs] = now
		}
		if now.prints == nil { // it may come back, as with another branch
			b.file, b.language, b.row = now.file, now.language, now.row
			continue
		}
		now.symbol, now.line, now.movedFrom, now.nameLine = b.symbol, b.line, b.movedFrom, b.nameLine
		if !slices.Equal(now.prints, b.prints) {
			moved, now.movedFrom = true, 0
			now.line = followLine(splitPrints(b.prints), splitPrints(now.prints), b.line)
			if code := now.codeFrom(now.line); code <= now.file.Lines() {
				now.line = code
			}
			now.nameLine += now.line - b.line
		}
		b.site = now
	}
	if moved {
		_ = s.save() // the lines are followed again from what was stored before
	}
}

// reread gives a site with all but its lines. It has no prints if the file cannot be read.
func (s *Service) reread(old *files.File) site {
	at := site{file: &files.File{Path: old.Path}, modified: files.Modified(old.Abs)}
	if s.classify(&at) != nil {
		return at
	}
	if file, err := files.Load(old.Path); err == nil {
		at.file, at.prints = file, printsOf(file)
	}
	return at
}

// relocate finds the functions that breakpoints are on again, since they may have moved to other files.
func (s *Service) relocate(ctx context.Context, list []breakpoint) {
	for _, b := range list {
		if b.symbol == "" {
			continue
		}
		at, err := s.locate(ctx, b.target)
		s.mu.Lock()
		if i := slices.IndexFunc(s.breakpoints, func(other breakpoint) bool { return other.id == b.id }); i >= 0 && err == nil {
			s.breakpoints[i].site = at
		}
		s.mu.Unlock()
	}
}
