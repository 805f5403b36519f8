package files

import (
	"bytes"
	"context"
	"io"
	"os"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/vise-ide/vise/internal/text"
)

// ReadEach reads text files on all cores, and calls visit for each, from several goroutines at once.
// The bytes are good only until visit returns.
func ReadEach(ctx context.Context, paths []string, visit func(i int, raw []byte, err error)) error {
	var next atomic.Int64
	var readers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), len(paths)) {
		readers.Go(func() {
			buffer := make([]byte, headSize)
			for i := int(next.Add(1)) - 1; i < len(paths); i = int(next.Add(1)) - 1 {
				raw, err := readInto(&buffer, paths[i])
				visit(i, raw, err)
				if ctx.Err() != nil {
					return
				}
			}
		})
	}
	readers.Wait()
	if int(next.Load()) < len(paths) {
		return ctx.Err()
	}
	return nil
}

// headSize is how much of a file shows that it is binary, and need not be read further.
const headSize = 64 << 10

// readInto is ReadBytes for many files: it reuses a buffer.
func readInto(buffer *[]byte, abs string) ([]byte, error) {
	file, err := os.OpenFile(abs, os.O_RDONLY|syscall.O_NONBLOCK, 0) // a pipe may have taken the file's place
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return ReadBytes(abs)
	}
	n, err := io.ReadFull(file, (*buffer)[:min(info.Size(), headSize)])
	switch head := (*buffer)[:n]; {
	case err != nil: // it is being written
		return ReadBytes(abs)
	case bytes.IndexByte(head, 0) >= 0 && !text.IsUTF16(head):
		return nil, text.ErrBinary
	case int64(n) == info.Size():
		return head, nil
	case info.Size() > 64*headSize:
		return ReadBytes(abs)
	}
	*buffer = slices.Grow((*buffer)[:n], int(info.Size())-n)[:info.Size()]
	if _, err := io.ReadFull(file, (*buffer)[n:]); err != nil {
		return ReadBytes(abs)
	}
	return *buffer, nil
}
